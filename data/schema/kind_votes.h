#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "proto/schema.pb.h"

namespace clickmill {

// Infers a column's kind from its cells. It looks at their text alone, so that every form of a log
// gives the same schema.
class KindVotes {
 public:
  // For a cell that is not missing.
  void see(std::string_view cell);
  // False once there has been too much text for a number.
  bool may_be_number() const;
  void decide(pb::Field& field) const;

 private:
  static constexpr std::string_view kListSeparators = ";|^, ";

  void see_list(std::string_view cell);

  int64_t cells_ = 0;
  int64_t numbers_ = 0;  // And what looks like one, but cannot be read.
  int64_t texts_ = 0;
  bool fractional_ = false;
  bool dates_ = true;
  bool truths_ = true;
  bool brackets_ = true;
  // For each separator, the cells that it makes a list, and those in which it is only text.
  std::array<int64_t, kListSeparators.size()> lists_{};
  std::array<int64_t, kListSeparators.size()> prose_{};
};

}  // namespace clickmill
