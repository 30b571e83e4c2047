// Follows the fields that all rows of a batch have in common through a graph.
#pragma once

#include <map>
#include <vector>

#include "compute/graph.h"

namespace clickmill {

// For each storage, a flag for each of its numbers that belong to one row of the batch: whether
// that number is the same in every row. It is empty where none is known to be.
// `shared_fields` is as for share_context().
std::vector<std::vector<bool>> find_shared_numbers(
    const Graph& graph, const std::map<int, std::vector<bool>>& shared_fields);

// The place in a tensor of shape `from` that a place in its broadcast to `to` comes from.
int64_t broadcast_source(int64_t place, const Shape& to, const Shape& from);

}  // namespace clickmill
