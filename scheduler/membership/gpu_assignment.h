#pragma once

#include <list>

#include "scheduler/membership/members.h"

namespace clickmill {

// Gives each worker from id `first_new` on the least used of the GPUs that it can see. GPUs are
// told apart by their UUIDs, since each process numbers the ones that it sees from 0. Unless they
// may be `shared`, a worker whose GPUs are all taken gets none.
void assign_gpus(std::list<Member>& workers, int first_new, bool shared);

}  // namespace clickmill
