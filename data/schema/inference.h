// Schema inference: decides each column's kind and buckets, and estimates the dataset's size.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/data_settings.h"
#include "data/dataset/data_file.h"
#include "data/schema/columns.h"
#include "proto/model.pb.h"

namespace clickmill {

// What the model and the command need from a signature.
struct SchemaNeeds {
  std::optional<SequenceSettings> sequences;
  bool plain_numbers = false;
  bool unlabelled = false;
  bool funnel = false;
  bool attends = false;  // To histories.
  // Another model's signature. Its features are kept, so that its keys keep their meaning, unless
  // their columns are gone or changed.
  std::optional<pb::ModelSignature> inherited;
  bool resumed = false;     // Keep all of `inherited`, whichever release inferred it.
  bool inspecting = false;  // The label is optional, and every feature gets FeatureFacts.
};

struct FeatureFacts {
  uint64_t distinct = 0;  // In the sample.
  double missing = 0;
  std::string commonest;
};

struct InferredSchema {
  pb::ModelSignature signature;
  std::string preset;
  std::vector<LeftOut> left_out;
  std::vector<std::string> leaks;  // Columns that seem to give the label away.
  std::vector<std::string> hints;  // Settings that might help.
  std::vector<FeatureFacts> facts;
  pb::Profile watched;   // The groups of values for a report.
  std::string form;      // Of the first file.
  int64_t bad_rows = 0;  // In the sample.
  double rows = 0;       // Exact for a small dataset, and otherwise an estimate.
  bool exact = false;
  bool endless = false;  // Whether the data comes from a pipe of unknown length.
  bool uneven =
      false;  // Whether the click rate differs much from one part of the files to another.
  double sampled_rows = 0;
  double bytes_per_row = 0;
  double click_rate = 0;  // In the sample. The signature's rate is smoothed, so it is never 0 or 1.
  std::vector<double> mean_labels;  // The same for each task.
  uint64_t sample_digest = 0;       // Of the sample's labels and a cell of each row, in any format.
  int64_t titles = 0;               // Lines above the headers.
};

// Infers the signature from the settings and from a bounded sample of the training files.
InferredSchema infer_schema(const std::vector<DataFile>& files, const DataSettings& settings,
                            const SchemaNeeds& needs = {});

}  // namespace clickmill
