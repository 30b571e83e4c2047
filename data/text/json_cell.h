#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <simdjson.h>

#include "base/text/text.h"
#include "data/cells/cell.h"
#include "data/text/records.h"

namespace clickmill {

// The cell that a JSON value stands for, or nothing for an array or an object. A number keeps its
// digits, so that long ids stay distinct. Python writes NaN for a missing one.
inline std::optional<Cell> json_cell(simdjson::ondemand::value& value) {
  std::string_view token = value.raw_json_token();
  if (token.starts_with('"')) return trimmed(value.get_string().value());
  token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
  if (token == "null" || token == "NaN") return Cell();
  if (token == "true" || token == "false" || parse_number(token)) return token;
  return std::nullopt;
}

// The same for an array of such values, which `items` then holds.
inline std::optional<Cell> json_list(simdjson::ondemand::value& array, std::vector<Cell>& items) {
  items.clear();
  bool plain = true;
  for (simdjson::ondemand::value each : array.get_array()) {
    const std::optional<Cell> item = json_cell(each);
    plain = plain && item;
    items.push_back(item.value_or(Cell()));
  }
  return plain ? std::optional(Cell::of_list(items)) : std::nullopt;
}

}  // namespace clickmill
