#include "scheduler/training_plan.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/data/split.h"
#include "core/store/extents.h"
#include "core/store/manifest.h"
#include "proto/job_inputs.h"
#include "proto/schema_facts.h"
#include "proto/setting_values.h"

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

// A restarted scheduler takes only its own job's, since --overwrite may have left an older one.
std::optional<pb::Manifest> find_checkpoint(const pb::Job& job) {
  const Path folder = job.model_folder();
  if ((job.resume() || job.restarted()) && std::filesystem::exists(folder / kResumeName)) {
    try {
      pb::Manifest last = read_manifest(folder, kResumeName);
      if (job.resume() || last.standing().job() == job.id()) return last;
    } catch (const Error&) {
      if (job.resume()) throw;
    }
  }
  if (!job.resume() || !std::filesystem::exists(folder / kManifestName)) return std::nullopt;
  pb::Manifest model = read_manifest(folder);
  if (!model.has_standing()) {
    model.mutable_standing()->set_epochs(model.epochs());
    model.mutable_standing()->set_rows(model.rows());
    model.mutable_standing()->set_unscored(true);
  }
  if (model.standing().has_valid()) {
    pb::Manifest best = model;
    best.clear_standing();
    *model.mutable_standing()->mutable_best() = std::move(best);
  }
  return model;
}

bool may_change_on_resume(const std::string& key) {
  return std::ranges::any_of(
      std::initializer_list<const char*>{"data.train", "data.valid", "data.test", "train.epochs",
                                         "train.patience", "train.init_from", "compute.",
                                         "cluster.", "checkpoint."},
      [&](const char* start) { return key.starts_with(start); });
}

}  // namespace

TrainingPlan::TrainingPlan(const pb::Job& job)
    : settings(to_values(job.settings())),
      train(read_settings<TrainSettings>(settings)),
      resumed(find_checkpoint(job)) {
  if (!train.init_from.empty()) source = read_manifest(train.init_from);
  open_logs(job);
  complete_settings(job);
  if (resumed) check_resumed(job.model_folder());
}

void TrainingPlan::open_logs(const pb::Job& job) {
  const auto data = read_settings<DataSettings>(with_inputs(settings, job));
  const Split files = open_and_split(data, read_settings<SplitSettings>(settings), job.sequences());
  SchemaNeeds needs{std::nullopt, job.plain_numbers(), job.unlabelled()};
  if (job.sequences()) needs.sequences = read_settings<SequenceSettings>(settings);
  if (source) needs.inherited = source->schema();
  survey = survey_log(files.train, data, needs);
  const pb::Schema& schema = survey.schema;
  rows_fingerprint = fingerprint_of(files.train, survey.rows);
  for (const LogFile& file : files.train) {
    files_fingerprint = hash_of(files_fingerprint, file.fingerprint, file.layout.stored_bytes(),
                                file.layout.streamed());
  }
  scored_and_trained = files.scored_and_trained;
  const Path scratch = job.model_folder();
  if (!files.valid.empty()) valid_rows = Log::for_scoring(files.valid, schema, true, scratch);
  if (valid_rows) valid_fingerprint = fingerprint_of(files.valid, valid_rows->rows());
  if (!files.test.empty()) test_rows = Log::for_scoring(files.test, schema, true, scratch);
  training_rows.emplace(bind_columns(files.train, schema, true), schema, survey.rows,
                        survey.bytes_per_row, scratch);
}

void TrainingPlan::complete_settings(const pb::Job& job) {
  constexpr int kEpochsWithValidation = 5;
  const TrainSettings before =
      resumed ? read_settings<TrainSettings>(to_values(resumed->settings())) : TrainSettings();
  train.epochs =
      train.epochs.value_or(before.epochs.value_or(valid_rows ? kEpochsWithValidation : 1));
  const auto window = static_cast<int>(window_of(survey.schema));
  const int rows = train.batch.value_or(
      before.batch.value_or(default_batch(training_rows->rows(), job.workers())));
  train.batch = window * std::max(1, (rows + window / 2) / window);
  settings["train.epochs"] = {std::to_string(*train.epochs)};
  settings["train.batch"] = {std::to_string(*train.batch)};
}

void TrainingPlan::check_resumed(const Path& folder) const {
  const auto refuse = [&](const std::string& how) {
    throw bad_input(
        "{}: cannot resume, since {}; --overwrite starts again, and --init-from starts from a "
        "finished model",
        folder.string(), how);
  };
  SettingValues ours = settings;
  SettingValues theirs = to_values(resumed->settings());
  for (const SettingValues& each : {ours, theirs}) {
    for (const auto& [key, items] : each) {
      if (may_change_on_resume(key) || ours[key] == theirs[key]) continue;
      const auto text = [](const SettingItems& value) {
        return value.empty() ? "unset" : quoted_text(fmt::to_string(fmt::join(value, ",")));
      };
      refuse(fmt::format("{} was {} and is now {}", key, text(theirs[key]), text(ours[key])));
    }
  }
  const pb::Standing& standing = resumed->standing();
  if (resumed->log_fingerprint() != rows_fingerprint ||
      resumed->schema().SerializeAsString() != survey.schema.SerializeAsString() ||
      (standing.has_place() && standing.place().files() != files_fingerprint)) {
    refuse("the training files are not the same");
  }
  if (standing.has_valid() && standing.valid_fingerprint() != valid_fingerprint)
    refuse("the validation rows are not the same");
  // No member reads this one, and it may yet become the model.
  if (standing.has_best() && standing.best().checkpoint() != resumed->checkpoint())
    Checkpoint(folder, standing.best()).verify();
}

void TrainingPlan::describe_log(RunLog& log) const {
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

pb::WorkerSetup TrainingPlan::worker_setup() const {
  pb::WorkerSetup setup;
  *setup.mutable_settings() = to_messages(settings);
  *setup.mutable_schema() = survey.schema;
  for (const std::optional<Log>* rows : {&training_rows, &valid_rows, &test_rows}) {
    if (*rows) (*rows)->list_files(setup);
  }
  setup.set_training(true);
  setup.set_batch(*train.batch);
  setup.set_seed(train.seed);
  return setup;
}

void TrainingPlan::stamp(pb::Manifest& manifest) const {
  *manifest.mutable_schema() = survey.schema;
  *manifest.mutable_settings() = to_messages(settings);
  manifest.set_log_fingerprint(rows_fingerprint);
}

}  // namespace clickmill
