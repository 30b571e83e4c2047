#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/os/file.h"

namespace clickmill {

// An external merge sort of any number of records, as strings of unsigned bytes, in fixed memory.
// It sorts on all the CPUs. What does not fit is spilled in sorted runs to an unnamed file in
// `folder`.
class Sorter {
 public:
  explicit Sorter(Path folder, size_t memory = 128 << 20)
      : folder_(std::move(folder)), memory_(memory) {}

  void add(std::string_view record);
  // Visits every record in order. Call it once.
  void finish(const std::function<void(std::string_view)>& visit);

 private:
  std::vector<std::string_view> sorted_records() const;
  void spill();

  Path folder_;
  size_t memory_;
  std::string held_;  // Each record after its length, as in a run.
  size_t held_records_ = 0;
  std::optional<File> runs_;
  std::vector<uint64_t> run_ends_;
};

// Appends a number big-endian, so that byte order is numeric order.
inline void append_in_order(std::string& bytes, uint64_t number) {
  append_bytes(bytes, __builtin_bswap64(number));
}

// Reads the number that append_in_order() put at the start of `bytes`.
inline uint64_t number_in_order(std::string_view bytes) {
  return __builtin_bswap64(take_bytes<uint64_t>(bytes));
}

}  // namespace clickmill
