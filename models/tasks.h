// What a tower's outputs mean for each label, and their losses.
#pragma once

#include "compute/ops.h"
#include "proto/signature.pb.h"

namespace clickmill {

// The tower's bias [T], which starts where it predicts each label's prior.
Var task_biases(const Scope& net, const pb::ModelSignature& signature);

// The weighted loss of each row, summed over the tasks. Each argument has a tensor [B, 1] for each
// task.
Var task_losses(const pb::ModelSignature& signature, const Vars& outputs, const Vars& labels,
                const Vars& row_weights);

}  // namespace clickmill
