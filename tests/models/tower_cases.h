// A tower's graph with random arguments, for any back end's tests.
#pragma once

#include <string>

#include "models/tower_graph.h"
#include "tests/compute/harness.h"
#include "tests/support/models.h"

namespace clickmill {

// Each field has `keys` keys. Row b takes key b of them, or wraps round.
GraphCase make_tower_case(ModelSettings settings, int fields, int64_t rows, int64_t keys,
                          Mode mode);

// Two layers deep, with vectors of 3 and 5 keys to a field.
GraphCase make_small_tower_case(const ModelVariant& variant, int fields, int64_t rows,
                                const std::string& width, Mode mode = Mode::kTraining);

}  // namespace clickmill
