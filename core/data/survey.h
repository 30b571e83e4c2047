#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/data/data_settings.h"
#include "core/data/log_file.h"

namespace clickmill {

// What the model asks of its schema.
struct SchemaNeeds {
  std::optional<SequenceSettings> sequences;
  bool plain_numbers = false;
  bool unlabelled = false;
  // Another model's, whose fields are kept, so that its keys keep their meaning.
  std::optional<pb::Schema> inherited;
};

struct Survey {
  pb::Schema schema;
  std::vector<std::string> left_out;
  double rows = 0;  // Exact for a small log, and otherwise an estimate.
  bool exact = false;
  double bytes_per_row = 0;
  double click_rate = 0;  // The sample's. The schema's is smoothed, so that it is never 0 or 1.
};

// Settles the schema from the settings and from a bounded sample of the training files.
Survey survey_log(const std::vector<LogFile>& files, const DataSettings& settings,
                  const SchemaNeeds& needs = {});

}  // namespace clickmill
