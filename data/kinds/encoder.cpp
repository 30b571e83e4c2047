#include "data/kinds/encoder.h"

#include <fmt/format.h>

#include "data/kinds/value_groups.h"

namespace clickmill {

Encoder::Encoder(const pb::Feature& feature)
    : feature_(feature),
      name_seed_(hash_of(feature.seed(), 2)),
      missing_key_(hash_of(feature.seed(), 1)) {
  if (feature.has_fill()) missing_key_ = name_key(feature.fill());
}

void Encoder::encode_fill() {
  std::vector<Key> unused;
  missing_key_ = hash_of(feature_.seed(), 1);
  missing_key_ = encode(feature_.fill(), {unused}).value_or(missing_key_);
}

void Encoder::add_groups(const std::vector<std::string>& common, ValueGroups& groups) const {
  for (const std::string& value : common) groups.add_value(value, name_key(value));
}

std::string exported_key(Key key) { return fmt::format("{:016x}", key); }

}  // namespace clickmill
