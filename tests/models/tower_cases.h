// A tower's graph with random arguments, for any back end's tests.
#pragma once

#include <string>

#include "models/tower_graph.h"
#include "tests/compute/harness.h"
#include "tests/support/models.h"

namespace clickmill {

using SignatureChange = std::function<void(pb::ModelSignature&)>;
void add_label(pb::ModelSignature& signature, pb::Task::Loss loss = pb::Task::LOGLOSS);
// The last two features become parallel histories of the first two.
void add_histories(pb::ModelSignature& signature);

// Each field has `keys` keys, and row b takes key b % keys.
GraphCase make_tower_case(ModelSettings settings, int fields, int64_t rows, int64_t keys, Mode mode,
                          const SignatureChange& change = nullptr);

// Two layers deep, with embedding size 3 and 5 keys in each field.
GraphCase make_small_tower_case(const ModelVariant& variant, int fields, int64_t rows,
                                const std::string& width, Mode mode = Mode::kTraining,
                                const SignatureChange& change = nullptr);

}  // namespace clickmill
