// Reads and writes values as raw bytes, for network frames and files. Both are little-endian, as
// every supported CPU is.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace clickmill {

static_assert(std::endian::native == std::endian::little);

template <class Array>
std::string_view bytes_of(const Array& array) {
  return {reinterpret_cast<const char*>(std::data(array)),
          std::size(array) * sizeof(*std::data(array))};
}

// Element `index` of an array that may be unaligned, as received frames are.
template <class T>
T read_at(const void* array, size_t index = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array) + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void write_at(void* array, size_t index, const T& value) {
  std::memcpy(static_cast<char*>(array) + index * sizeof(T), &value, sizeof(T));
}

template <class T>
void append_bytes(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

// Reads a value off the front of `bytes`.
template <class T>
T take_bytes(std::string_view& bytes) {
  if (bytes.size() < sizeof(T)) throw std::out_of_range("a record is cut short");
  const auto value = read_at<T>(bytes.data());
  bytes.remove_prefix(sizeof(T));
  return value;
}

// Appends a uint32 length and then `piece`, for take_sized() to read back.
inline void append_sized(std::string& bytes, std::string_view piece) {
  append_bytes(bytes, static_cast<uint32_t>(piece.size()));
  bytes += piece;
}

inline std::string_view take_sized(std::string_view& bytes) {
  const auto size = take_bytes<uint32_t>(bytes);
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

// The functions below are for embedding rows, which are too short to repay a function call or an
// aligned loop.
using FourFloats = float __attribute__((vector_size(16)));

inline void copy_floats(void* to, const void* from, size_t count) {
  size_t i = 0;
  for (; i + 4 <= count; i += 4) write_at(to, i / 4, read_at<FourFloats>(from, i / 4));
  for (size_t left = count % 4; left > 0; --left, ++i) write_at(to, i, read_at<float>(from, i));
}

inline void add_scaled_floats(void* to, const void* from, size_t count, float scale) {
  const auto add = [&]<class T>(T, size_t i) {
    write_at(to, i, read_at<T>(to, i) + read_at<T>(from, i) * scale);
  };
  size_t i = 0;
  for (; i + 4 <= count; i += 4) add(FourFloats(), i / 4);
  for (size_t left = count % 4; left > 0; --left, ++i) add(0.0F, i);
}

inline float sum_of_squares(const void* floats, size_t count) {
  FourFloats sums = {};
  size_t i = 0;
  for (; i + 4 <= count; i += 4)
    sums += read_at<FourFloats>(floats, i / 4) * read_at<FourFloats>(floats, i / 4);
  float sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  for (size_t left = count % 4; left > 0; --left, ++i)
    sum += read_at<float>(floats, i) * read_at<float>(floats, i);
  return sum;
}

}  // namespace clickmill
