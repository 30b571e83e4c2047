#pragma once

#include <functional>
#include <optional>

#include "scheduler/membership/members.h"

namespace clickmill {

// Has the workers carry out a pass, and answers their requests for its chunks.
//
// `assign_to(worker, seniority)` is given the worker's index among the current workers, where 0 is
// the oldest. It returns nothing if the worker must wait, and is then called again later.
using AssignTo = std::function<std::optional<pb::Assignment>(const Member& worker, int seniority)>;

std::vector<pb::Reply> run_pass(Members& members, const pb::Pass& pass, const AssignTo& assign_to,
                                const Members::Listener& listener);

}  // namespace clickmill
