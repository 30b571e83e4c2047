// Evaluation and prediction passes, which change nothing in the model. Losing any member during one
// throws a Rollback.
#pragma once

#include "metrics/tallies.h"
#include "scheduler/dispatch/dataset.h"
#include "scheduler/membership/cluster.h"
#include "scheduler/score/prediction_writer.h"

namespace clickmill {

struct ScoringPass {
  Cluster& cluster;
  const Dataset& rows;
  RunLog& log;
  // Whether the worker may have the chunk now.
  std::function<bool(const Member&, const pb::Chunk&)> gate;
  std::function<void(pb::Report&)> on_results;
  pb::BadRowTally bad_rows = rows.first_tally();
  CountsByColumn columns;
  PredictionWriter* predictions = nullptr;  // Null in an evaluation.

  std::vector<pb::Reply> run(const std::string& title);
};

pb::Scores evaluate(Cluster& cluster, const Dataset& rows, const std::string& title, RunLog& log);

// Writes predictions in row order. `out` may already hold some from an attempt that was cut short.
CountsByColumn predict(Cluster& cluster, const Dataset& rows, PredictionWriter& out, RunLog& log);

}  // namespace clickmill
