#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "proto/signature.pb.h"

namespace clickmill {

// Infers a column's kind from its cells. It looks only at their text, so that a dataset gives the
// same signature in every file format.
class KindVotes {
 public:
  // Call this only for cells that are not missing.
  void see(std::string_view cell);
  // False once too many cells have been text for the column to be numeric.
  bool may_be_number() const;
  void decide(pb::Feature& feature) const;

 private:
  static constexpr std::string_view kListSeparators = ";|^, ";

  void see_list(std::string_view cell);

  int64_t cells_ = 0;
  int64_t numbers_ = 0;  // Includes cells that look numeric but do not parse, such as $9.99.
  int64_t texts_ = 0;
  bool fractional_ = false;
  bool dates_ = true;
  bool truths_ = true;
  bool brackets_ = true;
  // For each separator, how many cells it splits into a list, and in how many it is only
  // punctuation.
  std::array<int64_t, kListSeparators.size()> lists_{};
  std::array<int64_t, kListSeparators.size()> prose_{};
};

}  // namespace clickmill
