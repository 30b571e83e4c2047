#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/data/split.h"
#include "core/data/survey.h"
#include "core/metrics/metrics.h"
#include "core/store/manifest.h"
#include "core/store/model_folder.h"
#include "proto/schema_facts.h"
#include "proto/setting_values.h"
#include "scheduler/tasks.h"
#include "scheduler/train_settings.h"

namespace clickmill {
namespace {

// A tower needs a few hundred steps before it adds anything, and some thousands to find what is
// there. Late gradients do harm unless each worker has many.
int default_batch(double rows, uint32_t workers) {
  const double largest = rows < 2e6 ? 512 : 1024;
  const double steps = std::max(190.0, 90.0 * workers);
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::clamp(rows / steps, 16.0, largest))));
}

void describe_log(const Survey& survey, RunLog& log) {
  log.say(fmt::format("{}{}, {:.1f}% with {} = 1", survey.exact ? "" : "about ",
                      count_of(std::llround(survey.rows), "row"), 100 * survey.click_rate,
                      survey.schema.label()));
  const auto list = [&](std::string_view heading, const std::vector<std::string>& names) {
    if (!names.empty()) log.say(fmt::format("  {}: {}", heading, fmt::join(names, " ")));
  };
  for (const auto& [kind, heading] : {std::pair{pb::Field::NUMBER, "numbers"},
                                      {pb::Field::CATEGORY, "categories"},
                                      {pb::Field::LIST, "lists"},
                                      {pb::Field::WEEKDAY, "weekday and hour"},
                                      {pb::Field::FREQUENCY, "frequencies"}}) {
    std::vector<std::string> names;
    for (const pb::Field& field : survey.schema.fields()) {
      if (field.kind() == kind) names.push_back(field.name());
    }
    list(heading, names);
  }
  const pb::Sequence& sequence = survey.schema.sequence();
  if (survey.schema.has_sequence() && sequence.key().empty()) {
    log.say("  the log is one sequence, since sequence.key is empty");
  }
  list("sequences by", {sequence.key().begin(), sequence.key().end()});
  list("left out", survey.left_out);
}

class Training {
 public:
  Training(const pb::Job& job, Cluster& cluster, RunLog& log)
      : job_(job), cluster_(cluster), log_(log), settings_(to_values(job.settings())) {}

  pb::Outcome run() {
    prepare();
    for (int epoch = 1, worse = 0; epoch <= *plan_.epochs && worse < plan_.patience; ++epoch) {
      worse = run_epoch(epoch) ? 0 : worse + 1;
    }
    const pb::Manifest& best = outcome_.model();
    if (best.epochs() != outcome_.epochs()) {
      log_.say(
          fmt::format("keeping epoch {}, which has the best validation logloss", best.epochs()));
      if (test_) cluster_.load(best);
    }
    if (test_) *outcome_.mutable_test() = cluster_.evaluate(*test_, "testing");
    for (const pb::SavedShard& shard : best.shards()) {
      outcome_.set_keys(outcome_.keys() + shard.rows());
    }
    return outcome_;
  }

 private:
  Survey open_logs(const std::optional<pb::Manifest>& source) {
    const auto data = read_settings<DataSettings>(settings_);
    const Split files =
        open_and_split(data, read_settings<SplitSettings>(settings_), job_.sequences());
    SchemaNeeds needs{std::nullopt, job_.plain_numbers(), job_.unlabelled()};
    if (job_.sequences()) needs.sequences = read_settings<SequenceSettings>(settings_);
    if (source) needs.inherited = source->schema();
    Survey survey = survey_log(files.train, data, needs);
    schema_ = survey.schema;
    fingerprint_ = fingerprint_of(files.train, survey.rows);
    scored_and_trained_ = files.scored_and_trained;
    const Path scratch = job_.model_folder();
    if (!files.valid.empty()) valid_ = Log::for_scoring(files.valid, schema_, true, scratch);
    if (!files.test.empty()) test_ = Log::for_scoring(files.test, schema_, true, scratch);
    train_.emplace(bind_columns(files.train, schema_, true), schema_, survey.rows,
                   survey.bytes_per_row, scratch);
    return survey;
  }

  void complete_plan() {
    constexpr int kEpochsWithValidation = 5;
    plan_.epochs = plan_.epochs.value_or(valid_ ? kEpochsWithValidation : 1);
    const auto window = static_cast<int>(window_of(schema_));
    const int rows = plan_.batch.value_or(default_batch(train_->rows(), job_.workers()));
    plan_.batch = window * std::max(1, (rows + window / 2) / window);
    settings_["train.epochs"] = {std::to_string(*plan_.epochs)};
    settings_["train.batch"] = {std::to_string(*plan_.batch)};
  }

  void prepare() {
    plan_ = read_settings<TrainSettings>(settings_);
    std::optional<pb::Manifest> source;
    if (!plan_.init_from.empty()) source = read_manifest(plan_.init_from);
    const Survey survey = open_logs(source);
    complete_plan();

    pb::WorkerSetup setup;
    *setup.mutable_settings() = to_messages(settings_);
    *setup.mutable_schema() = schema_;
    setup.set_training(true);
    setup.set_batch(*plan_.batch);
    setup.set_seed(plan_.seed);
    outcome_.set_flops_per_row(cluster_.set_up(setup).flops_per_row());
    const pb::Done taken = source ? cluster_.start_from(plan_.init_from, *source) : pb::Done();
    // A second pass over the same rows is no second sighting, whichever job makes it.
    new_rows_ = !source || source->log_fingerprint() != fingerprint_;

    if (!job_.quiet()) describe_log(survey, log_);
    for (const std::string& path : scored_and_trained_) {
      log_.say(path + " is trained on too, so its scores will flatter the model");
    }
    if (source) {
      log_.say(fmt::format("starting from the table of {}, and {} of this tower's {}",
                           plan_.init_from, taken.tensors_loaded(),
                           count_of(taken.tensors(), "tensor")));
    }
    log_.say(fmt::format("training {} in batches of {}, on {} and {}",
                         settings_["model.name"].at(0), *plan_.batch,
                         count_of(job_.workers(), "worker"), count_of(job_.servers(), "server")));
    if (const int useful = cluster_.useful_workers(*train_); useful < cluster_.workers()) {
      log_.say(fmt::format(
          "the log is too short for {} workers without a loss of accuracy, so {} will train",
          cluster_.workers(), useful));
    }
  }

  // Whether the epoch is the best so far.
  bool run_epoch(int epoch) {
    const std::string title = fmt::format("epoch {}/{}", epoch, *plan_.epochs);
    cluster_.train(*train_, epoch - 1, epoch == 1 && new_rows_, title);
    outcome_.set_epochs(epoch);
    outcome_.set_rows(outcome_.rows() + log_.rows());
    outcome_.set_training_seconds(outcome_.training_seconds() + log_.seconds());
    const std::string summary =
        fmt::format("{}: loss {:.4f}, {} rows/s", title, log_.mean_loss(),
                    with_commas(std::llround(static_cast<double>(log_.rows()) / log_.seconds())));
    if (!valid_) {
      log_.say(summary);
      if (epoch == *plan_.epochs) keep();
      return true;
    }
    const pb::Scores scores = cluster_.evaluate(*valid_, "validating");
    log_.say(fmt::format("{}; validation {}", summary, describe(scores)));
    if (outcome_.has_valid() && scores.logloss() >= outcome_.valid().logloss()) return false;
    *outcome_.mutable_valid() = scores;
    keep();
    return true;
  }

  void keep() {
    pb::Manifest manifest = cluster_.save();
    *manifest.mutable_schema() = schema_;
    *manifest.mutable_settings() = to_messages(settings_);
    manifest.set_log_fingerprint(fingerprint_);
    manifest.set_epochs(outcome_.epochs());
    manifest.set_rows(outcome_.rows());
    remove_checkpoint(job_.model_folder(), outcome_.model().checkpoint());
    *outcome_.mutable_model() = std::move(manifest);
  }

  const pb::Job& job_;
  Cluster& cluster_;
  RunLog& log_;
  SettingValues settings_;
  TrainSettings plan_;
  pb::Schema schema_;
  uint64_t fingerprint_ = 0;
  bool new_rows_ = true;
  std::vector<std::string> scored_and_trained_;
  std::optional<Log> train_;
  std::optional<Log> valid_;
  std::optional<Log> test_;
  pb::Outcome outcome_;
};

}  // namespace

pb::Outcome run_training(const pb::Job& job, Cluster& cluster, RunLog& log) {
  return Training(job, cluster, log).run();
}

}  // namespace clickmill
