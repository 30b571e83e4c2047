#include "data/kinds/encoder.h"

#include <fmt/format.h>

#include "data/kinds/column_form.h"
#include "data/kinds/value_groups.h"

namespace clickmill {

Encoder::Encoder(const pb::Feature& feature)
    : feature_(feature),
      padding_(feature.form().unpadded() ? '0' : '\0'),
      name_seed_(hash_of(feature.seed(), 2)),
      missing_key_(hash_of(feature.seed(), 1)) {
  if (feature.has_fill()) missing_key_ = name_key(feature.fill());
}

__attribute__((noinline)) Key Encoder::key_of_any_name(Cell cell) const {
  if (is_missing(cell) && std::ranges::count(feature_.form().named_markers(), cell.text()) == 0)
    return missing_key_;
  return cell.with_text([&](std::string_view text) {
    // Only what starts like a number has other spellings.
    if (text.empty() || text[0] > '9') return hash_bytes(text, name_seed_);
    if (!feature_.has_form()) return hash_bytes(without_zero_fraction(text), name_seed_);
    Text buffer;
    return hash_bytes(usual_spelling(text, feature_.form(), buffer), name_seed_);
  });
}

void Encoder::encode_fill() {
  std::vector<Key> unused;
  missing_key_ = hash_of(feature_.seed(), 1);
  missing_key_ = encode(feature_.fill(), {unused}).value_or(missing_key_);
}

bool Encoder::append_numbers(Cell cell, std::vector<float>& numbers) const {
  const std::optional<double> number = value(cell);
  const double squashed = number ? std::copysign(std::log1p(std::abs(*number)), *number) : 0;
  numbers.insert(numbers.end(), {static_cast<float>(squashed), number ? 0.0F : 1.0F});
  return true;
}

void Encoder::add_groups(const std::vector<std::string>& common, ValueGroups& groups) const {
  for (const std::string& value : common) groups.add_value(value, name_key(value));
}

std::string exported_key(Key key) { return fmt::format("{:016x}", key); }

}  // namespace clickmill
