#include "data/cells/vectors.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/cells/parsing.h"

namespace clickmill {
namespace {

bool append_number(Cell item, std::vector<float>& numbers) {
  const auto number = static_cast<float>(
      item.type() == Cell::Type::kFloat ? item.real() : item.number().value_or(NAN));
  if (std::isfinite(number)) numbers.push_back(number);
  return std::isfinite(number);
}

bool is_space(char letter) { return std::ranges::count(rules::kVectorSpaces, letter) > 0; }
bool is_mark(char letter) { return std::ranges::count(rules::kVectorSeparators, letter) > 0; }

// NumPy sets numbers apart by spaces and line breaks alone. All separators must be the same, or a
// decimal comma could pass for one.
bool append_text(std::string_view text, std::vector<float>& numbers) {
  if (is_bracketed(text) || (text.starts_with('(') && text.ends_with(')')))
    text = text.substr(1, text.size() - 2);
  const char* end = text.data() + text.size();
  char separator = 0;
  for (const char* at = std::find_if_not(text.data(), end, is_space); at != end;) {
    const char* last =
        std::find_if(at, end, [](char letter) { return is_space(letter) || is_mark(letter); });
    if (!append_number(std::string_view(at, last - at), numbers)) return false;
    at = std::find_if_not(last, end, is_space);
    if (at == end) break;
    const char own = is_mark(*at) ? *at : ' ';
    if (const char before = std::exchange(separator, own); before != 0 && before != own)
      return false;
    if (is_mark(*at)) at = std::find_if_not(at + 1, end, is_space);
  }
  return true;
}

}  // namespace

bool append_vector(Cell cell, std::vector<float>& numbers) {
  if (cell.is_text()) return append_text(cell.text(), numbers);
  if (!cell.is_list()) return append_number(cell, numbers);
  return std::ranges::all_of(cell.items(), [&](Cell item) { return append_number(item, numbers); });
}

bool is_vector_text(std::string_view cell) {
  std::vector<float> numbers;
  // pandas writes a range of numbers as (0.5, 1.5], and R as (0.5,1.5).
  const bool may_be_range = cell.starts_with('(') && std::ranges::count(cell, ',') == 1;
  return !may_be_range && cell.find_first_of(".eE") != std::string_view::npos &&
         append_text(cell, numbers) &&
         std::ranges::any_of(numbers, [](float number) { return number != std::trunc(number); });
}

}  // namespace clickmill
