#pragma once

#include "scheduler/membership/members.h"

namespace clickmill {

// Infers the signature, trains with early stopping, and leaves the best epoch as a staged
// checkpoint.
pb::Outcome run_training(const pb::Job& job, Members& members, RunLog& log);

// Loads a model, and evaluates or predicts.
pb::Outcome run_scoring(const pb::Job& job, Members& members, RunLog& log);

}  // namespace clickmill
