// A row of a serving model: its linear weight as a float, a scale as the upper half of a float, and
// then each number of its embedding as a signed byte, in units of that scale.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <string>

#include "base/bytes.h"

namespace clickmill {

inline constexpr size_t kBytesBeforeEmbedding = sizeof(float) + sizeof(uint16_t);

inline size_t byte_row_size(size_t dim) { return kBytesBeforeEmbedding + dim; }

inline float scale_of(uint16_t upper_half) {
  return std::bit_cast<float>(uint32_t{upper_half} << 16);
}

// `row` is an embedding and then its linear weight.
inline void append_byte_row(const float* row, size_t dim, std::string& bytes) {
  float largest = 0;
  for (const float number : std::span(row, dim)) largest = std::max(largest, std::abs(number));
  // It is rounded up, so that the largest number fits and the scale is never 0.
  const auto upper_half = static_cast<uint16_t>((std::bit_cast<uint32_t>(largest / 127) >> 16) + 1);
  append_bytes(bytes, row[dim]);
  append_bytes(bytes, upper_half);
  for (const float number : std::span(row, dim))
    append_bytes(bytes, static_cast<int8_t>(std::lrint(number / scale_of(upper_half))));
}

inline void read_byte_row(const char* bytes, size_t dim, float* row) {
  const float scale = scale_of(read_at<uint16_t>(bytes + sizeof(float)));
  for (size_t i = 0; i < dim; ++i)
    row[i] = scale * static_cast<float>(read_at<int8_t>(bytes + kBytesBeforeEmbedding, i));
  row[dim] = read_at<float>(bytes);
}

}  // namespace clickmill
