// A saved model in forms that other programs read. docs/export.md describes them.
#pragma once

#include <functional>
#include <string>

#include "store/extents.h"

namespace clickmill {

std::string tower_as_onnx(const Checkpoint& model);

// Streams the embedding table to `out` a shard at a time, and calls `between` after each shard.
void write_safetensors(const Checkpoint& model, File& out, const std::function<void()>& between);

std::string schema_as_json(const pb::Manifest& model);

// The source of score.py, which scores rows from the three files above.
std::string_view score_script();

}  // namespace clickmill
