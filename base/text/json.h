#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace clickmill {

using Json = nlohmann::ordered_json;

// A log's bytes need not be UTF-8, and JSON's must, so others are replaced.
inline std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace clickmill
