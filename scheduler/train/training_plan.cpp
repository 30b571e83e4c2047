#include "scheduler/train/training_plan.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/os/piped_input.h"
#include "base/text/text.h"
#include "data/encode/row_hashes.h"
#include "data/labels/label_order.h"
#include "data/schema/crosses.h"
#include "data/schema/description.h"
#include "data/schema/new_lists.h"
#include "data/split/row_sets.h"
#include "data/split/split.h"
#include "models/catalog.h"
#include "proto/job_inputs.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "scheduler/train/default_batch.h"
#include "scheduler/train/resuming.h"
#include "scheduler/train/warm_start.h"
#include "store/manifest.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

constexpr double kHeldOutShare = 0.1;

// A short log gains more from further epochs than it loses by a part that is held out to count
// them.
bool suits_several_epochs(const InferredSchema& inferred) {
  return !inferred.endless && inferred.rows >= 1000 && inferred.rows <= 5e6;
}

int most_epochs(double rows) { return static_cast<int>(std::clamp(3e7 / rows, 1.0, 30.0)); }

}  // namespace

TrainingPlan::TrainingPlan(const pb::Job& job)
    : settings(to_values(job.settings())), resumed(find_checkpoint(job)) {
  // What was left to be chosen is not chosen again, since this release might choose otherwise.
  if (resumed) {
    SettingValues chosen = to_values(resumed->settings());
    settings.merge(chosen);
  }
  train = read_settings<TrainSettings>(settings);
  if (!train.init_from.empty()) source = read_trainable_manifest(train.init_from);
  if (resumed) check_resumed_settings(job, *resumed, settings);
  infer_from_files(job);
  complete_settings(job);
  complete_common_part(job);
  if (!resumed) return;
  check_resumed_files(job, *resumed, common_, files_fingerprint, valid_fingerprint);
  const pb::DataCursor& cursor = resumed->trainer_state().cursor();
  if (cursor.stretches() != 0 &&
      cursor.stretches() != training_rows->stretches(static_cast<int64_t>(cursor.chunk_rows()))) {
    resumed->mutable_trainer_state()->clear_cursor();
    warnings.emplace_back(
        "this build cuts the compressed files elsewhere, so the epoch starts again");
  }
}

void TrainingPlan::infer_from_files(const pb::Job& job) {
  const auto data = read_settings<DataSettings>(with_inputs(settings, job));
  auto split = read_settings<SplitSettings>(settings);
  const std::optional<pb::Manifest>& earlier = resumed ? resumed : source;
  // A job that goes on from a model of format 2 must split its rows as that one did.
  common_.set_split_by_offset(earlier && earlier->split_by_offset() &&
                              (resumed || earlier->trained_on().empty()));
  const auto open = [&] {
    return open_and_split(data, split, job.sequences(),
                          earlier ? earlier->signature() : pb::ModelSignature(),
                          common_.split_by_offset());
  };
  Split files = open();
  const auto model = read_settings<ModelSettings>(settings);
  SchemaNeeds needs{std::nullopt, job.plain_numbers(), job.unlabelled(),
                    find_model(model.name).funnel, find_model(model.name).attends};
  if (job.sequences()) needs.sequences = read_settings<SequenceSettings>(settings);
  if (earlier) needs.inherited = earlier->signature();
  needs.resumed = resumed.has_value();
  inferred = infer_schema(files.train, data, needs);
  const bool holds_out = job.may_hold_out() && !resumed && !train.epochs && files.valid.empty() &&
                         !split.valid && !split.names_column() && suits_several_epochs(inferred);
  if (holds_out) {
    split.valid = kHeldOutShare;
    settings["split.valid"] = {fmt::to_string(kHeldOutShare)};
    files = open();
    inferred = infer_schema(files.train, data, needs);
    files.warnings.emplace_back("holding out a tenth of the rows, to choose the number of epochs");
  }
  for (int t = 0; t < inferred.signature.tasks_size(); ++t)
    require_both_labels(bind_columns(files.train, inferred.signature, true), inferred.signature, t,
                        inferred.mean_labels[t]);
  if (!resumed) fit_signature(model, inferred.signature, source.has_value());
  if (!earlier) {
    pb::ModelSignature& signature = inferred.signature;
    add_named_crosses(data.crosses, signature);
    if (data.find_crosses.value_or(false))
      add_helpful_crosses(
          bind_columns(files.train, signature, true),
          bind_columns(holds_out ? std::vector<DataFile>() : files.valid, signature, true),
          signature);
  }
  common_.set_data_fingerprint(fingerprint_of(files.train, inferred.rows));
  *common_.mutable_training_files() = files_digest(files.train, inferred.sample_digest);
  for (const DataFile& file : files.train) *common_.add_trained_on() = rows_of(file);
  for (const DataFile& file : files.train) {
    files_fingerprint = hash_of(files_fingerprint, file.fingerprint, file.layout.stored_bytes(),
                                file.layout.streamed());
  }
  warnings = files.warnings;
  // Every part of a split is a pass over the same files.
  if (inferred.endless && split.is_set())
    throw bad_input("{}", read_once_message(files.train[0].layout.path()));
  open_datasets(files, data, split.is_set(), job);
  uint64_t of_validation = 0;
  constexpr int64_t kDigestedRows = 5000;
  if (valid_rows) {
    for (const uint32_t hash :
         hash_rows(valid_rows->sample(inferred.signature, kDigestedRows), inferred.signature))
      of_validation += hash;
  }
  *common_.mutable_validation_files() = files_digest(files.valid, of_validation);
  if (resumed && !resumed->has_training_files())
    adapt_to_parquet(files, inferred.rows, valid_fingerprint, *resumed);
  if (!source || resumed) return;
  if (source->trained_on().empty() && split.is_set()) recover_trained_rows(data, *source);
  refuse_trained_rows(files.test, "test", *source, train.init_from, inferred.signature,
                      job.model_folder());
  refuse_trained_rows(files.valid, "validation", *source, train.init_from, inferred.signature,
                      job.model_folder());
}

void TrainingPlan::open_datasets(const Split& files, const DataSettings& data, bool is_split,
                                 const pb::Job& job) {
  const Path scratch = job.model_folder();
  const pb::ModelSignature& signature = inferred.signature;
  const auto with_repeats = [&](const std::vector<DataFile>& part, bool own_files) {
    const bool repeats_elsewhere = !signature.unique().empty() && is_split && !own_files;
    return repeats_elsewhere ? among_repeats(part, files) : part;
  };
  const auto layouts_of = [&](const std::vector<DataFile>& part, bool own_files,
                              const std::string& group) {
    return bind_columns(with_repeats(part, own_files), signature, true, group);
  };
  const auto to_score = [&](const std::vector<DataFile>& part, bool own_files) {
    if (own_files) refuse_new_lists(part, signature);
    return Dataset::for_scoring(layouts_of(part, own_files, data.group), signature, true, scratch);
  };
  if (!files.valid.empty()) valid_rows = to_score(files.valid, !data.valid.empty());
  if (valid_rows) valid_files = with_repeats(files.valid, !data.valid.empty());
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
  const std::string obstacle =
      training_rows->read_in_stretches(restart_folder(scratch), inferred.uneven);
  if (!obstacle.empty() && job.workers() > 1) {
    warnings.push_back(
        "the scheduler reads the training files itself, at up to about a million rows a second: " +
        obstacle);
  }
  if (valid_rows) valid_rows->read_in_stretches(restart_folder(scratch));
  if (test_rows) test_rows->read_in_stretches(restart_folder(scratch));
}

void TrainingPlan::complete_settings(const pb::Job& job) {
  const pb::Layout* endless = training_rows->endless();
  if (endless == nullptr && valid_rows) endless = valid_rows->endless();
  train.epochs = train.epochs.value_or(
      valid_rows && endless == nullptr ? most_epochs(training_rows->rows()) : 1);
  if (endless != nullptr && train.epochs > 1)
    throw bad_input("{}", read_once_message(endless->path()));
  const auto window = static_cast<int>(window_of(inferred.signature));
  const bool linear = !has_embeddings(settings.at("model.name").at(0));
  const int rows =
      train.batch.value_or(default_batch(training_rows->rows(), job.workers(), linear));
  train.batch = window * std::max(1, (rows + window / 2) / window);
  train.average = train.average.value_or(true);
  settings.insert({"train.average", {"true"}});
  // A model of linear weights alone is too simple to need it, and has nothing to make up the loss.
  settings.insert({"table.weight_decay", {linear ? "0" : "0.5"}});
  if (settings.at("table.optimizer") == SettingItems{"adagrad"}) {
    const TableRates rates =
        table_rates_for(read_settings<ModelSettings>(settings), inferred.signature);
    settings.insert({{"table.rate", {fmt::format("{:.2g}", rates.embedding)}},
                     {"table.linear_rate", {fmt::format("{:.2g}", rates.linear_weight)}}});
  }
  settings["train.epochs"] = {std::to_string(*train.epochs)};
  settings["train.batch"] = {std::to_string(*train.batch)};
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

void TrainingPlan::complete_common_part(const pb::Job& job) {
  *common_.mutable_signature() = inferred.signature;
  *common_.mutable_watched() = inferred.watched;
  *common_.mutable_settings() = to_messages(settings);
  common_.mutable_leaks()->Assign(inferred.leaks.begin(), inferred.leaks.end());
  const SettingValues given = to_values(job.settings());
  for (const auto& [key, items] : settings) {
    if (!given.contains(key)) common_.add_chosen_settings(key);
  }
  std::set<std::string> known;
  for (const pb::RowSet& rows : common_.trained_on()) known.insert(rows.SerializeAsString());
  for (const std::optional<pb::Manifest>* earlier : {&source, &resumed}) {
    for (int i = 0; *earlier && i < (*earlier)->trained_on_size(); ++i) {
      const pb::RowSet& rows = (*earlier)->trained_on(i);
      if (known.insert(rows.SerializeAsString()).second) *common_.add_trained_on() = rows;
    }
  }
}

bool TrainingPlan::counts_occurrences() const {
  return !source || source->data_fingerprint() != common_.data_fingerprint() ||
         std::ranges::count(source_fields(source->signature(), inferred.signature), -1) > 0;
}

pb::Manifest TrainingPlan::manifest_of(const pb::Manifest& contents) const {
  pb::Manifest manifest = common_;
  manifest.set_checkpoint(contents.checkpoint());
  *manifest.mutable_shards() = contents.shards();
  *manifest.mutable_tower() = contents.tower();
  manifest.set_epochs(contents.epochs());
  manifest.set_rows(contents.rows());
  return manifest;
}

}  // namespace clickmill
