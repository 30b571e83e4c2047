#pragma once

#include <functional>
#include <optional>

#include "scheduler/membership/members.h"

namespace clickmill {

// Has the workers carry out a pass, and answers their requests for its chunks.
//
// `assign_to(worker, place)` is given the worker's place among those that there are, from the
// oldest. It returns nothing if the worker must wait, and is then asked again later.
using AssignTo = std::function<std::optional<pb::Assignment>(const Member& worker, int seniority)>;

std::vector<pb::Reply> run_pass(Members& members, const pb::Pass& pass, const AssignTo& assign_to,
                                const Members::Listener& listener);

}  // namespace clickmill
