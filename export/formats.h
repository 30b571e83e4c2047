// A saved model in forms that other programs read. docs/export.md describes them.
#pragma once

#include <functional>
#include <string>

#include "store/extents.h"

namespace clickmill {

std::string tower_as_onnx(const Checkpoint& model);

// It streams the table, and calls `between` now and then.
void write_safetensors(const Checkpoint& model, File& out, const std::function<void()>& between);

std::string schema_as_json(const pb::Manifest& model);

// Python that scores rows from those three.
std::string_view score_script();

}  // namespace clickmill
