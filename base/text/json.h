#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace clickmill {

using Json = nlohmann::ordered_json;

// JSON must be UTF-8 and a dataset's text need not be, so invalid bytes are replaced.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace clickmill
