#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/hash.h"
#include "base/keys.h"
#include "data/text/cells.h"
#include "proto/signature.pb.h"

namespace clickmill {

inline constexpr size_t kMostItems = 100'000;

// The key of a feature's out-of-vocabulary (OOV) embedding, which is shared by the values that have
// no row of their own.
constexpr Key oov_key(int feature) { return hash_of(feature, 0); }

// The key for the previous row's label, which is the last feature of a sequence model.
inline Key previous_label_key(int feature, float label) {
  return hash_of(feature, 4, std::isnan(label) ? 2 : static_cast<int>(label));
}

// Turns one feature's cells into keys. Saved models depend on these rules. It borrows the feature.
class FeatureEncoder {
 public:
  FeatureEncoder(const pb::Feature& feature, int index);

  // `may_hold_dot` is false if the cell is known to hold none, which saves looking.
  Key category(std::string_view cell, bool may_hold_dot = true) const {
    if (cell.empty() || is_missing(cell)) return missing_;
    return hash_bytes(may_hold_dot ? without_zero_fraction(cell) : cell, seed_);
  }

  // The key of the number's bucket, or nullopt if the cell is neither a number nor missing.
  std::optional<Key> number(std::string_view cell) const {
    if (cell.empty()) return missing_;
    if (cell.size() > 3) return long_number(cell);
    // Most counts have up to three digits. A loop over so few would mispredict its exit branch.
    const size_t last = cell.size() - 1;
    const auto digit = [&](size_t at) { return static_cast<uint8_t>(cell[at] - '0'); };
    const unsigned ones = digit(last);
    const unsigned tens = digit(last / 2) * ((last + 1) / 2);
    const unsigned hundreds = digit(0) * (last / 2);
    if (std::max({ones, tens, hundreds}) > 9) return long_number(cell);
    return bucket_keys_[small_buckets_[100 * hundreds + 10 * tens + ones]];
  }

  // The key for a kind that is computed from the cell, such as weekday or frequency. Returns
  // nullopt if the cell cannot be read as that kind.
  std::optional<Key> derived(std::string_view cell) const;

  // sign(x) log(1 + |x|), or nullopt if the cell is missing. The cell must be valid for the
  // feature.
  std::optional<float> plain_number(std::string_view cell) const;

  // Appends at least one key: an empty list is a missing cell. A `stored` list comes from a Parquet
  // list column, and has kItemSeparator between its items. Returns false if there are more than
  // kMostItems.
  bool list(std::string_view cell, bool stored, std::vector<Key>& keys) const;
  // Calls use(item) for each item of a list. Stops and returns false if `use` returns false.
  bool split(std::string_view cell, bool stored,
             absl::FunctionRef<bool(std::string_view)> use) const;

  uint64_t seed() const { return seed_; }  // For hashing categories.
  const std::vector<Key>& bucket_keys() const { return bucket_keys_; }
  // The key of an hour of the day, or of a weekday counted from Sunday.
  Key time_key(unsigned part) const { return hash_of(seed_, part); }

 private:
  std::optional<Key> long_number(std::string_view cell) const;
  bool is_marked_missing(double value) const {
    return feature_.has_missing_number() && value == feature_.missing_number();
  }
  size_t bucket(double value) const;
  double frequency(std::string_view cell) const;

  const pb::Feature& feature_;
  Key missing_;
  uint64_t seed_;
  std::vector<double> edges_;
  std::vector<Key> bucket_keys_;
  std::vector<uint16_t> small_buckets_;  // Most counts are small, and skip the search.
};

}  // namespace clickmill
