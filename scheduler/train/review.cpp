#include "scheduler/train/review.h"

#include "base/error.h"
#include "base/text/text.h"
#include "inference/sample_scorer.h"
#include "metrics/metrics.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// Two equally good models differ by a few nats in all through the luck of the rows, and by a little
// on every row through that of training.
bool is_plainly_worse(const pb::Scores& scores, double other_logloss) {
  constexpr double kLuckOfRows = 20;
  constexpr double kLuckOfTraining = 0.01;
  return scores.rows() > 0 &&
         !(scores.logloss() <= (1 + kLuckOfTraining) * other_logloss +
                                   kLuckOfRows / static_cast<double>(scores.rows()));
}

void require_as_good(const pb::Scores& scores, const char* rows, double other_logloss,
                     const std::string& other) {
  if (!is_plainly_worse(scores, other_logloss)) return;
  throw failure(
      "the model is not published: its logloss on {} rows is {:.4g}, and that of {} is {:.4g}; "
      "check "
      "the labels and the rates, and train again with --overwrite; or to publish it as it is, add "
      "--resume --set train.check=false",
      rows, scores.logloss(), other, other_logloss);
}

// A source that read a column which the job drops may have been better for that reason alone.
bool can_compare_with_source(const TrainingPlan& plan) {
  const pb::ModelSignature& own = plan.inferred.signature;
  if (!plan.source || !plan.valid_rows || plan.valid_rows->endless() != nullptr) return false;
  const pb::ModelSignature& theirs = plan.source->signature();
  const auto is_kept = [&](const pb::Feature& old) {
    return std::ranges::any_of(own.features(), [&](const pb::Feature& feature) {
      return feature.name() == old.name() && is_list(feature) == is_list(old) &&
             feature.numeric() == old.numeric();
    });
  };
  return label_name(theirs) == label_name(own) && std::ranges::all_of(theirs.features(), is_kept) &&
         theirs.has_sequence() == own.has_sequence();
}

void require_as_good_as_source(const TrainingPlan& plan, SampleScorer& scorer, int64_t rows,
                               const Path& scratch) {
  pb::ModelSignature theirs = plan.source->signature();
  // So that both read the same rows, with the same weights.
  theirs.set_weight(plan.inferred.signature.weight());
  theirs.set_mean_weight(plan.inferred.signature.mean_weight());
  theirs.set_unique(plan.inferred.signature.unique());
  std::vector<DataFile> files;
  files.reserve(plan.valid_files.size());
  for (const DataFile& file : plan.valid_files)
    files.push_back(with_names(file, plan.inferred.signature, true));
  const Dataset for_source =
      Dataset::for_scoring(bind_columns(files, theirs, true), theirs, true, scratch);
  const pb::Scores of_source =
      SampleScorer(plan.train.init_from, *plan.source).scores(for_source.sample(theirs, rows));
  require_as_good(scorer.scores(plan.valid_rows->sample(plan.inferred.signature, rows)),
                  "validation", of_source.logloss(), plan.train.init_from);
}

// Shuffling every column takes about a twentieth of the time that training did, or a moment.
int64_t rows_to_shuffle(const pb::Outcome& outcome) {
  constexpr double kFlopsOfAMoment = 2e10;
  constexpr double kFlopsOfALookup = 5e4;
  const double fields = outcome.model().signature().features_size();
  const double scorings =
      std::max(0.15 * static_cast<double>(outcome.model().trainer_state().rows()),
               kFlopsOfAMoment / (outcome.flops_per_row() + kFlopsOfALookup * fields));
  return static_cast<int64_t>(std::clamp(scorings / fields, 256.0, 20'000.0));
}

}  // namespace

void review_model(const pb::Job& job, const TrainingPlan& plan, pb::Outcome& outcome) {
  pb::Manifest& model = *outcome.mutable_model();
  const pb::ModelSignature& signature = plan.inferred.signature;
  const auto trained = static_cast<int64_t>(model.trainer_state().rows());
  SampleScorer scorer(job.model_folder(), model);
  const pb::Scores of_training = scorer.scores(
      plan.training_rows->sample(signature, std::clamp<int64_t>(trained / 100, 1000, 20'000)));
  *model.mutable_training_columns() = of_training.columns();

  const bool validated = model.trainer_state().has_valid();
  if (plan.train.check && !job.in_study()) {
    const pb::Scores& scores = validated ? model.trainer_state().valid() : of_training;
    require_as_good(scores, validated ? "validation" : "training",
                    constant_logloss(signature.tasks(0).prior(), scores.click_rate()),
                    "a constant prediction");
    if (can_compare_with_source(plan))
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
