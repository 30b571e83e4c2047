#include "scheduler/train/training_plan.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/os/piped_input.h"
#include "base/text/text.h"
#include "data/dataset/split.h"
#include "data/schema/crosses.h"
#include "data/schema/description.h"
#include "models/catalog.h"
#include "proto/job_inputs.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "store/extents.h"
#include "store/manifest.h"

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

constexpr double kHeldOutShare = 0.1;

// A short log gains more from further epochs than it loses by a part that is held out to count
// them.
bool suits_several_epochs(const InferredSchema& inferred) {
  return !inferred.endless && inferred.rows >= 1000 && inferred.rows <= 5e6;
}

int most_epochs(double rows) { return static_cast<int>(std::clamp(3e7 / rows, 1.0, 30.0)); }

// A restarted scheduler takes only its own job's, since --overwrite may have left an older one.
std::optional<pb::Manifest> find_checkpoint(const pb::Job& job) {
  const Path folder = job.model_folder();
  if ((job.resume() || job.restarted()) && std::filesystem::exists(folder / kResumeName)) {
    try {
      pb::Manifest last = read_manifest(folder, kResumeName);
      if (job.resume() || last.trainer_state().job() == job.id()) return last;
    } catch (const Error&) {
      if (job.resume()) throw;
    }
  }
  if (!job.resume() || !std::filesystem::exists(folder / kManifestName)) return std::nullopt;
  pb::Manifest model = read_manifest(folder);
  if (!model.has_trainer_state()) {
    model.mutable_trainer_state()->set_epochs(model.epochs());
    model.mutable_trainer_state()->set_rows(model.rows());
    model.mutable_trainer_state()->set_unscored(true);
  }
  if (model.trainer_state().has_valid()) {
    pb::Manifest best = model;
    best.clear_trainer_state();
    *model.mutable_trainer_state()->mutable_best() = std::move(best);
  }
  return model;
}

Error cannot_resume(const pb::Job& job, const std::string& how) {
  return bad_input(
      "{}: cannot resume, since {}; --overwrite starts again, and --init-from starts from a "
      "finished model",
      job.model_folder(), how);
}

}  // namespace

TrainingPlan::TrainingPlan(const pb::Job& job)
    : settings(to_values(job.settings())), resumed(find_checkpoint(job)) {
  // What was left to be chosen is not chosen again, since this release might choose otherwise.
  if (resumed) {
    SettingValues chosen = to_values(resumed->settings());
    settings.merge(chosen);
  }
  train = read_settings<TrainSettings>(settings);
  if (!train.init_from.empty()) source = read_manifest(train.init_from);
  if (resumed) check_resumed_settings(job);
  infer_from_files(job);
  complete_settings(job);
  if (resumed) check_resumed_files(job);
}

void TrainingPlan::infer_from_files(const pb::Job& job) {
  const auto data = read_settings<DataSettings>(with_inputs(settings, job));
  auto split = read_settings<SplitSettings>(settings);
  const std::optional<pb::Manifest>& earlier = resumed ? resumed : source;
  Split files = open_and_split(data, split, job.sequences(),
                               earlier ? earlier->signature() : pb::ModelSignature());
  SchemaNeeds needs{std::nullopt, job.plain_numbers(), job.unlabelled()};
  if (job.sequences()) needs.sequences = read_settings<SequenceSettings>(settings);
  if (earlier) needs.inherited = earlier->signature();
  needs.resumed = resumed.has_value();
  inferred = infer_schema(files.train, data, needs);
  const bool holds_out = job.may_hold_out() && !resumed && !train.epochs && files.valid.empty() &&
                         !split.valid && !split.names_column() && suits_several_epochs(inferred);
  if (holds_out) {
    split.valid = kHeldOutShare;
    settings["split.valid"] = {fmt::to_string(kHeldOutShare)};
    files = open_and_split(data, split, job.sequences(),
                           earlier ? earlier->signature() : pb::ModelSignature());
    inferred = infer_schema(files.train, data, needs);
    files.warnings.emplace_back("holding out a tenth of the rows, to choose the number of epochs");
  }
  if (!resumed) fit_signature(read_settings<ModelSettings>(settings), inferred.signature);
  if (!earlier) {
    pb::ModelSignature& signature = inferred.signature;
    add_named_crosses(data.crosses, signature);
    if (data.find_crosses.value_or(false))
      add_helpful_crosses(
          bind_columns(files.train, signature, true),
          bind_columns(holds_out ? std::vector<DataFile>() : files.valid, signature, true),
          signature);
  }
  rows_fingerprint = fingerprint_of(files.train, inferred.rows);
  for (const DataFile& file : files.train) {
    files_fingerprint = hash_of(files_fingerprint, file.fingerprint, file.layout.stored_bytes(),
                                file.layout.streamed());
  }
  warnings = files.warnings;
  // Every part of a split is a pass over the same files.
  if (inferred.endless && split.is_set())
    throw bad_input("{}", read_once_message(files.train[0].layout.path()));
  open_datasets(files, data, split.is_set(), job.model_folder());
}

void TrainingPlan::open_datasets(const Split& files, const DataSettings& data, bool is_split,
                                 const Path& scratch) {
  const pb::ModelSignature& signature = inferred.signature;
  const auto layouts_of = [&](const std::vector<DataFile>& part, bool own_files,
                              const std::string& group) {
    const bool repeats_elsewhere = !signature.unique().empty() && is_split && !own_files;
    return bind_columns(repeats_elsewhere ? among_repeats(part, files) : part, signature, true,
                        group);
  };
  const auto to_score = [&](const std::vector<DataFile>& part, bool own_files) {
    return Dataset::for_scoring(layouts_of(part, own_files, data.group), signature, true, scratch);
  };
  if (!files.valid.empty()) valid_rows = to_score(files.valid, !data.valid.empty());
  if (valid_rows) valid_fingerprint = fingerprint_of(files.valid, valid_rows->rows());
  if (!files.test.empty()) test_rows = to_score(files.test, !data.test.empty());
  if (!data.group.empty() && !valid_rows && !test_rows)
    throw bad_input("--group is for scores, so it needs --valid, --test or a split");
  std::vector<pb::Layout> layouts = layouts_of(files.train, false, "");
  DatasetSize size{inferred.rows, inferred.bytes_per_row};
  if (signature.has_kept_negatives()) {
    for (size_t i = 0; i < layouts.size(); ++i) {
      layouts[i].set_kept_negatives(data.keep_negatives);
      layouts[i].set_sampling_seed(hash_of(files.whole[i].fingerprint, train.seed, 1));
    }
    size.rows *= std::lerp(data.keep_negatives, 1, inferred.click_rate);
  }
  training_rows.emplace(std::move(layouts), signature, size, scratch);
}

void TrainingPlan::complete_settings(const pb::Job& job) {
  const pb::Layout* endless = training_rows->endless();
  if (endless == nullptr && valid_rows) endless = valid_rows->endless();
  train.epochs = train.epochs.value_or(
      valid_rows && endless == nullptr ? most_epochs(training_rows->rows()) : 1);
  if (endless != nullptr && train.epochs > 1)
    throw bad_input("{}", read_once_message(endless->path()));
  const auto window = static_cast<int>(window_of(inferred.signature));
  const int rows = train.batch.value_or(default_batch(training_rows->rows(), job.workers()));
  train.batch = window * std::max(1, (rows + window / 2) / window);
  train.average = train.average.value_or(true);
  settings.insert({"train.average", {"true"}});
  // A model of linear weights alone is too simple to need it, and has nothing to make up the loss.
  const bool has_embeddings = inferred.signature.tables(0).dim() > 0;
  settings.insert({"table.weight_decay", {has_embeddings ? "0.5" : "0"}});
  if (settings.at("table.optimizer") == SettingItems{"adagrad"}) {
    const TableRates rates =
        table_rates_for(read_settings<ModelSettings>(settings), inferred.signature);
    settings.insert({{"table.rate", {fmt::format("{:.2g}", rates.embedding)}},
                     {"table.linear_rate", {fmt::format("{:.2g}", rates.linear_weight)}}});
  }
  settings["train.epochs"] = {std::to_string(*train.epochs)};
  settings["train.batch"] = {std::to_string(*train.batch)};
}

void TrainingPlan::check_resumed_settings(const pb::Job& job) const {
  SettingValues ours = settings;
  SettingValues theirs = to_values(resumed->settings());
  theirs.merge(to_values(job.default_settings()));  // For those that an earlier version lacked.
  // Another model differs in many settings, of which its name says the most.
  for (const SettingValues& each : {SettingValues{{"model.name", {}}}, ours, theirs}) {
    for (const auto& [key, items] : each) {
      if (std::ranges::count(job.may_change_on_resume(), key) > 0 || ours[key] == theirs[key])
        continue;
      const auto text = [](const SettingItems& value) {
        return value.empty() ? "unset" : quoted_text(fmt::to_string(fmt::join(value, ",")));
      };
      throw cannot_resume(
          job, fmt::format("{} was {} and is now {}", key, text(theirs[key]), text(ours[key])));
    }
  }
}

void TrainingPlan::check_resumed_files(const pb::Job& job) const {
  const pb::TrainerState& trainer_state = resumed->trainer_state();
  if (resumed->data_fingerprint() != rows_fingerprint ||
      (trainer_state.has_cursor() && trainer_state.cursor().files() != files_fingerprint)) {
    throw cannot_resume(job, "the training files are not the same");
  }
  if (trainer_state.has_valid() && trainer_state.valid_fingerprint() != valid_fingerprint)
    throw cannot_resume(job, "the validation rows are not the same");
  // No member reads this one, and it may yet become the model.
  if (trainer_state.has_best() && trainer_state.best().checkpoint() != resumed->checkpoint())
    Checkpoint(job.model_folder(), trainer_state.best()).verify();
}

void TrainingPlan::describe_dataset(RunLog& log) const {
  log.say(describe_size(inferred));
  log.say("  read as " + inferred.form);
  for (const auto& lines : {describe_features(inferred.signature),
                            describe_rows(inferred.signature), describe_omissions(inferred)}) {
    for (const std::string& line : lines) log.say(line);
  }
  training_rows->say_repeats(log);
}

pb::WorkerSetup TrainingPlan::worker_setup() const {
  pb::WorkerSetup setup;
  *setup.mutable_settings() = to_messages(settings);
  *setup.mutable_signature() = inferred.signature;
  *setup.mutable_watched() = inferred.watched;
  for (const std::optional<Dataset>* rows : {&training_rows, &valid_rows, &test_rows}) {
    if (*rows) (*rows)->list_files(setup);
  }
  setup.set_training(true);
  setup.set_batch(*train.batch);
  setup.set_seed(train.seed);
  return setup;
}

void TrainingPlan::stamp(pb::Manifest& manifest) const {
  *manifest.mutable_signature() = inferred.signature;
  *manifest.mutable_watched() = inferred.watched;
  *manifest.mutable_settings() = to_messages(settings);
  manifest.set_data_fingerprint(rows_fingerprint);
}

}  // namespace clickmill
