#pragma once

#include "core/data/data_settings.h"
#include "scheduler/cluster.h"

namespace clickmill {

// Surveys the log, trains with early stopping, and leaves the best epoch as a draft.
pb::Outcome run_training(const pb::Job& job, Cluster& cluster, RunLog& log);

// Loads a model, and evaluates or predicts.
pb::Outcome run_scoring(const pb::Job& job, Cluster& cluster, RunLog& log);

// Opens files to be scored, and parses their first rows: a fault there should not come to light
// only after an epoch of training.
Log open_for_scoring(const std::vector<std::string>& patterns, const DataSettings& settings,
                     const pb::Schema& schema, bool with_label);

}  // namespace clickmill
