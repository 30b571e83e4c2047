#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/settings/settings.h"
#include "data/schema/inference.h"
#include "data/split/split.h"
#include "metrics/run_log.h"
#include "scheduler/dispatch/dataset.h"
#include "scheduler/train/train_settings.h"

namespace clickmill {

// All that is settled before any member is needed: the files, the signature and the settings, and
// what the job starts from.
struct TrainingPlan {
  // Infers the signature. Throws if there is a checkpoint to resume that this job does not fit.
  explicit TrainingPlan(const pb::Job& job);

  void describe_dataset(RunLog& log) const;
  pb::WorkerSetup worker_setup() const;
  // Whether the first epoch counts keys towards table.min_count. It does not if the model that the
  // job starts from has counted the same rows.
  bool counts_occurrences() const;
  // A manifest of those contents, with all that is the same in every checkpoint of the job.
  pb::Manifest manifest_of(const pb::Manifest& contents) const;

  SettingValues settings;
  TrainSettings train;
  InferredSchema inferred;
  std::optional<Dataset> training_rows;
  std::optional<Dataset> valid_rows;
  std::optional<Dataset> test_rows;
  std::vector<DataFile> valid_files;
  std::vector<std::string> warnings;
  uint64_t files_fingerprint = 0;  // Only for the same files in the same order.
  uint64_t valid_fingerprint = 0;
  std::optional<pb::Manifest> source;  // The model that --init-from names.
  std::optional<pb::Manifest> resumed;

 private:
  void infer_from_files(const pb::Job& job);
  void open_datasets(const Split& files, const DataSettings& data, bool is_split,
                     const pb::Job& job);
  void complete_settings(const pb::Job& job);
  void complete_common_part(const pb::Job& job);

  pb::Manifest common_;  // What every checkpoint of the job has.
};

}  // namespace clickmill
