#include "scheduler/train/review.h"

#include "base/error.h"
#include "base/text/text.h"
#include "data/encode/row_hashes.h"
#include "inference/sample_scorer.h"
#include "metrics/metrics.h"
#include "proto/signature_facts.h"
#include "scheduler/train/warm_start.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

// Two equally good models differ by a few nats in all through the luck of the rows, and by a little
// on every row through that of training.
bool is_plainly_worse(const pb::Scores& scores, double other_logloss) {
  constexpr double kNoiseInAll = 20;
  constexpr double kRelativeNoise = 0.01;
  return scores.rows() > 0 &&
         !(total_loss(scores) <=
           (1 + kRelativeNoise) * other_logloss + kNoiseInAll / static_cast<double>(scores.rows()));
}

Error not_published(const std::string& cause) {
  return failure(
      "the model is not published: {}; check the labels and the rates, and train again with "
      "--overwrite; or to publish it as it is, add --resume --set train.check=false",
      cause);
}

void require_as_good(const pb::Scores& scores, const char* rows, double other_logloss,
                     const std::string& other) {
  if (!is_plainly_worse(scores, other_logloss)) return;
  throw not_published(fmt::format("its {} on {} rows is {:.4g}, and that of {} is {:.4g}",
                                  scores.has_errors() ? "loss" : "logloss", rows,
                                  total_loss(scores), other, other_logloss));
}

// Without validation rows, these are the plain signs of a day whose labels are broken.
void require_sound_labels(const pb::Job& job, const TrainingPlan& plan,
                          const pb::Outcome& outcome) {
  constexpr double kMostOddsRatio = 10;
  const auto odds = [](const pb::Task& task) { return task.prior() / (1 - task.prior()); };
  for (const pb::Task& own : plan.inferred.signature.tasks()) {
    for (int t = 0; plan.source && t < plan.source->signature().tasks_size(); ++t) {
      const pb::Task& theirs = plan.source->signature().tasks(t);
      if (theirs.column() != own.column() || is_quantity(own) || is_quantity(theirs) ||
          std::abs(std::log(odds(own) / odds(theirs))) <= std::log(kMostOddsRatio))
        continue;
      throw not_published(fmt::format("its rows' {} rate is {:.2g}, and that of {} was {:.2g}",
                                      t == 0 ? "click" : printable(own.column()), own.prior(),
                                      plan.train.init_from, theirs.prior()));
    }
  }
  const pb::Scores& test = outcome.test();
  const double rarer =
      static_cast<double>(test.rows()) * std::min(test.click_rate(), 1 - test.click_rate());
  // A log with no signal can do that by chance, which matters only if a good model would be lost.
  const bool replaces = std::filesystem::exists(Path(job.model_folder()) / kManifestName);
  if (replaces && test.has_auc() && test.auc() < 0.4 - 1.5 / std::sqrt(rarer))
    throw not_published(
        fmt::format("it ranks the test rows backwards, with an AUC of {:.2f}", test.auc()));
}

// A job that leaves a column out on purpose may be worse than its source for that reason alone.
void require_as_good_as_source(const TrainingPlan& plan, SampleScorer& scorer, int64_t count,
                               const Path& scratch) {
  const pb::ModelSignature& own = plan.inferred.signature;
  const pb::ModelSignature& theirs = plan.source->signature();
  const auto is_left_out = [&](const std::string& column) {
    return std::ranges::count(plan.inferred.left_out, column, &LeftOut::name) > 0;
  };
  const auto is_same_task = [](const pb::Task& a, const pb::Task& b) {
    return a.column() == b.column() && a.loss() == b.loss() && a.weight() == b.weight();
  };
  if (!std::ranges::equal(theirs.tasks(), own.tasks(), is_same_task) ||
      theirs.funnel() != own.funnel() || theirs.has_sequence() != own.has_sequence() ||
      std::ranges::any_of(columns_only_in(theirs, own), is_left_out))
    return;
  const std::optional<Rows> rows = sample_for_source(theirs, own, plan.valid_files, count, scratch);
  if (!rows) return;
  require_as_good(scorer.scores(plan.valid_rows->sample(own, count)), "validation",
                  total_loss(SampleScorer(plan.train.init_from, *plan.source).scores(*rows)),
                  plan.train.init_from);
}

// Shuffling every column scores 15% as many rows as training saw, or more for a tower where that is
// cheap.
int64_t rows_to_shuffle(const pb::Outcome& outcome) {
  constexpr double kLeastFlops = 2e10;
  constexpr double kFlopsOfALookup = 5e4;
  const double fields = outcome.model().signature().features_size();
  const double scorings =
      std::max(0.15 * static_cast<double>(outcome.model().trainer_state().rows()),
               kLeastFlops / (outcome.flops_per_row() + kFlopsOfALookup * fields));
  return static_cast<int64_t>(std::clamp(scorings / fields, 256.0, 20'000.0));
}

}  // namespace

void review_model(const pb::Job& job, const TrainingPlan& plan, pb::Outcome& outcome) {
  pb::Manifest& model = *outcome.mutable_model();
  const pb::ModelSignature& signature = plan.inferred.signature;
  const auto trained = static_cast<int64_t>(model.trainer_state().rows());
  SampleScorer scorer(job.model_folder(), model);
  constexpr int64_t kSampledRows = 16'000;
  Rows sample = plan.training_rows->sample(signature, kSampledRows);
  *model.mutable_trained_rows() =
      summarise(hash_rows(sample, signature), plan.training_rows->rows());
  sample.keep_first(std::max<int64_t>(1000, trained / 100));
  const pb::Scores of_training = scorer.scores(sample);
  *model.mutable_training_columns() = of_training.columns();

  const bool validated = model.trainer_state().has_valid();
  if (plan.train.check && !job.in_study()) {
    const pb::Scores& scores = validated ? model.trainer_state().valid() : of_training;
    require_as_good(scores, validated ? "validation" : "training",
                    total_loss_of_priors(scores, signature), "a constant prediction");
    if (!validated) require_sound_labels(job, plan, outcome);
    if (plan.source && plan.valid_rows)
      require_as_good_as_source(plan, scorer, std::clamp<int64_t>(trained / 4, 5000, 100'000),
                                job.model_folder());
  }
  const std::optional<Dataset>& held_out = plan.test_rows ? plan.test_rows : plan.valid_rows;
  if (!held_out) return;
  scorer.add_importance(
      held_out->sample(signature, rows_to_shuffle(outcome)),
      plan.test_rows ? *model.mutable_test() : *model.mutable_trainer_state()->mutable_valid());
}

}  // namespace clickmill
