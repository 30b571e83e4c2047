#include "ps/row_slabs.h"

#include <algorithm>
#include <bit>

#include "base/hash.h"

namespace clickmill {
namespace {

// A sign, 5 bits of exponent and 10 of fraction. Unlike IEEE's half it has no denormals, so it
// needs only integer instructions; its magnitudes are 0, 2^-24 to 256, and infinity.
constexpr int kDroppedBits = 13;
constexpr int32_t kSmallest = (127 - 24) << 10;
constexpr int32_t kLargest = 0x7fff;

uint16_t narrowed(float value, uint32_t draw) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = ((bits & INT32_MAX) + (draw >> (32 - kDroppedBits))) >> kDroppedBits;
  return (bits >> 16 & 0x8000) | std::clamp(static_cast<int32_t>(rounded) - kSmallest, 0, kLargest);
}

float widened(uint32_t half) {
  constexpr uint32_t kInfinity = 0x7f800000;
  const uint32_t magnitude = half & kLargest;
  const uint32_t finite = magnitude == 0 ? 0 : (magnitude + kSmallest) << kDroppedBits;
  return std::bit_cast<float>((half & 0x8000) << 16 | (magnitude == kLargest ? kInfinity : finite));
}

}  // namespace

RowSlabs::RowSlabs(int dim, int state_floats, bool narrow)
    : dim_(dim),
      other_floats_(1 + state_floats),
      narrow_(narrow),
      embedding_floats_(narrow ? (dim + 1) / 2 : dim),
      row_bytes_(sizeof(Row) + (embedding_floats_ + other_floats_) * sizeof(float)) {}

uint32_t RowSlabs::add() {
  if (size_ == slabs_.size() << kSlabBits) slabs_.emplace_back(row_bytes_ << kSlabBits);
  return ++size_;
}

void RowSlabs::widen(Row* row, size_t count, void* __restrict to) const {
  const void* __restrict halves = floats_of(row);
  const size_t dim = dim_;
  for (size_t i = 0; i < dim; ++i) write_at(to, i, widened(read_at<uint16_t>(halves, i)));
  copy_floats(static_cast<char*>(to) + dim * sizeof(float), floats_of(row) + embedding_floats_,
              count - dim);
}

void RowSlabs::write(const float* __restrict from, Row* row) const {
  if (!narrow_) return copy_floats(floats_of(row), from, floats());
  constexpr uint32_t kGoldenStep =
      0x9e3779b9;  // Each draw is uniform, which is all that is needed.
  auto draw = static_cast<uint32_t>(hash_of(row->key, row->updates));
  void* __restrict halves = floats_of(row);
  const size_t dim = dim_;
  for (size_t i = 0; i < dim; ++i, draw += kGoldenStep)
    write_at(halves, i, narrowed(from[i], draw));
  copy_floats(floats_of(row) + embedding_floats_, from + dim, other_floats_);
}

}  // namespace clickmill
