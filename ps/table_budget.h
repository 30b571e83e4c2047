#pragma once

#include <algorithm>
#include <cstdint>

namespace clickmill {

// Says whether a table may grow. The rows and the sketch (the occurrence counts of keys with no
// row) share the memory as they need it. Once it is used up, each can only replace its own entries.
class TableBudget {
 public:
  // Bytes for each entry, including the empty space of its hash set at the lowest load.
  static constexpr uint64_t kIndexBytes = 15;
  static constexpr uint64_t kSketchBytes = 8;

  TableBudget(uint64_t bytes, uint64_t row_bytes, bool has_sketch)
      : bytes_(bytes),
        row_bytes_(row_bytes + kIndexBytes),
        least_sketch_(has_sketch ? bytes / 16 / kSketchBytes : 0) {}

  uint64_t most_rows() const {
    constexpr uint64_t kLeastRows = 1024;
    const uint64_t left = bytes_ - std::max(least_sketch_, sketch_peak_) * kSketchBytes;
    return std::clamp<uint64_t>(left / row_bytes_, kLeastRows, UINT32_MAX);
  }

  uint64_t most_sketch(uint64_t rows) const {
    const uint64_t left = bytes_ - std::min(bytes_, rows * row_bytes_);
    return std::max({least_sketch_, sketch_peak_, std::min(left, bytes_ / 2) / kSketchBytes});
  }

  // A set does not shrink, so the sketch is charged for the most that it has held.
  void note_sketch(uint64_t entries) { sketch_peak_ = std::max(sketch_peak_, entries); }

  // The share of a saved table that fits.
  double share_that_fits(uint64_t rows, uint64_t sketch) const {
    const uint64_t wanted = rows * row_bytes_ + std::max(least_sketch_, sketch) * kSketchBytes;
    return wanted <= bytes_ ? 1 : static_cast<double>(bytes_) / static_cast<double>(wanted);
  }

 private:
  uint64_t bytes_;
  uint64_t row_bytes_;
  uint64_t least_sketch_;  // With no sketch at all, no key could be admitted again.
  uint64_t sketch_peak_ = 0;
};

}  // namespace clickmill
