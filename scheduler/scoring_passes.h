// Passes that change nothing in the model. The loss of any member in one is a Setback.
#pragma once

#include "scheduler/cluster.h"
#include "scheduler/log.h"

namespace clickmill {

pb::Scores evaluate(Cluster& cluster, const Log& rows, const std::string& title, RunLog& log);

// Writes one probability a line, in the order of the rows. `lines` is how many are in `out`
// already, from an attempt that was cut short.
void predict(Cluster& cluster, const Log& rows, File& out, uint64_t& lines, RunLog& log);

}  // namespace clickmill
