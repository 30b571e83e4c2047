// Passes that change nothing in the model. The loss of any member in one is a Setback.
#pragma once

#include "scheduler/cluster.h"
#include "scheduler/log.h"
#include "scheduler/prediction_writer.h"

namespace clickmill {

pb::Scores evaluate(Cluster& cluster, const Log& rows, const std::string& title, RunLog& log);

// Writes in the order of the rows. `out` may have had some from an attempt that was cut short.
void predict(Cluster& cluster, const Log& rows, PredictionWriter& out, RunLog& log);

}  // namespace clickmill
