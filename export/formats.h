// A saved model in other forms. docs/export.md describes them.
#pragma once

#include <functional>
#include <string>

#include "store/extents.h"

namespace clickmill {

std::string tower_as_onnx(const Checkpoint& model);

// Streams the embedding table to `out` a shard at a time, and calls `between` after each shard.
void write_safetensors(const Checkpoint& model, File& out, const std::function<void()>& between);

std::string schema_as_json(const pb::Manifest& model);

// Writes the files of a model that can only score into the staged checkpoint `staged`, and returns
// its manifest. It calls `between` after each shard.
pb::Manifest write_serving_model(const Checkpoint& model, const Path& staged,
                                 const std::function<void()>& between);

// The source of score.py, which scores rows from the tower, the tables and the schema.
std::string_view score_script();

}  // namespace clickmill
