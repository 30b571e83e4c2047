// The bytes of the requests and answers that proto/table.proto describes.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/bytes.h"

namespace clickmill {

// A request ends with its header, and then the header's length as one of these. A client can so
// write the payloads in place before it knows what else will go with them.
using HeaderLength = uint32_t;

struct AnswerHead {
  uint32_t operation;  // Its position in the request.
  uint32_t bytes;      // Of the body that follows.
};

// The bytes of a pull's answer that come before the rows.
constexpr size_t bytes_before_rows(size_t keys) { return sizeof(double) + keys; }

constexpr size_t number_bytes(bool bfloat) { return bfloat ? sizeof(uint16_t) : sizeof(float); }

// A bfloat is the upper half of a float. It keeps the range, and 8 bits of precision.
inline void to_bfloats(const float* __restrict from, size_t count, void* __restrict to) {
  for (size_t i = 0; i < count; ++i) {
    const uint32_t half = std::isnan(from[i]) ? 0 : 0x8000;  // A NaN could round to 0.
    write_at(to, i, static_cast<uint16_t>((std::bit_cast<uint32_t>(from[i]) + half) >> 16));
  }
}

inline void from_bfloats(const void* __restrict from, size_t count, float* __restrict to) {
  for (size_t i = 0; i < count; ++i)
    to[i] = std::bit_cast<float>(uint32_t{read_at<uint16_t>(from, i)} << 16);
}

}  // namespace clickmill
