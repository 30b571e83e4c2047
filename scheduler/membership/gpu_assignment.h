#pragma once

#include <list>

#include "scheduler/membership/members.h"

namespace clickmill {

// Gives each worker whose id is at least `first_new` the least used GPU that it can see. GPUs are
// told apart by UUID, since each process numbers its visible GPUs from 0. Unless GPUs may be
// `shared`, a worker whose GPUs are all taken gets none.
void assign_gpus(std::list<Member>& workers, int first_new, bool shared);

}  // namespace clickmill
