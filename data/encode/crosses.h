// The keys of a cross, which is one or two features whose values together have their clicks
// counted. Saved models depend on these rules.
#pragma once

#include <array>

#include "base/hash.h"
#include "base/keys.h"
#include "proto/signature.pb.h"

namespace clickmill {

class CrossKeys {
 public:
  explicit CrossKeys(const pb::Cross& cross)
      : first_(cross.features(0)), last_(*cross.features().rbegin()) {}

  // `row` has a key for each feature. Those of different features differ, so this needs no seed.
  Key of(const Key* row) const { return hash_bytes(bytes_of(std::array{row[first_], row[last_]})); }
  // Stands for a value that no training row had. Its counts stay 0.
  Key oov() const { return hash_of(first_, last_, 5); }

 private:
  uint32_t first_;
  uint32_t last_;
};

}  // namespace clickmill
