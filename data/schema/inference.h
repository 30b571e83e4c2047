#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/data_settings.h"
#include "data/dataset/data_file.h"
#include "data/schema/columns.h"
#include "proto/model.pb.h"

namespace clickmill {

// What is asked of a schema.
struct SchemaNeeds {
  std::optional<SequenceSettings> sequences;
  bool plain_numbers = false;
  bool unlabelled = false;
  // Another model's, whose fields are kept, so that its keys keep their meaning.
  std::optional<pb::Schema> inherited;
  bool resumed = false;     // Then all of that schema is kept, whichever version settled it.
  bool inspecting = false;  // Then there need be no label, and every field has its facts.
};

struct FieldFacts {
  uint64_t distinct = 0;  // In the sample.
  double missing = 0;
  std::string commonest;
};

struct InferredSchema {
  pb::Schema schema;
  std::string preset;
  std::vector<LeftOut> left_out;
  std::vector<std::string> leaks;  // Columns that seem to give the label away.
  std::vector<FieldFacts> facts;
  pb::Profile watched;   // The groups of values for a report.
  std::string form;      // Of the first file.
  int64_t bad_rows = 0;  // In the sample.
  double rows = 0;       // Exact for a small log, and otherwise an estimate.
  bool exact = false;
  bool endless = false;  // Whether it is from a pipe whose length is unknown.
  double sampled_rows = 0;
  double bytes_per_row = 0;
  double click_rate = 0;  // The sample's. The schema's is smoothed, so that it is never 0 or 1.
  int64_t titles = 0;     // Lines above the headers.
};

// Settles the schema from the settings and from a bounded sample of the training files.
InferredSchema infer_schema(const std::vector<DataFile>& files, const DataSettings& settings,
                            const SchemaNeeds& needs = {});

}  // namespace clickmill
