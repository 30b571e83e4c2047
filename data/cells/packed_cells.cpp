#include "data/cells/packed_cells.h"

#include "base/bytes.h"

namespace clickmill {
namespace {

// A cell's first byte is the length of a short text, or else this plus its type.
constexpr uint8_t kFirstType = 240;

void append_varint(std::string& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = take_bytes<uint8_t>(bytes);
    value |= uint64_t{byte & 0x7fU} << (shift & 63);
    if (byte < 0x80) return value;
  }
}

void pack_single(Cell cell, std::string& bytes) {
  using Type = Cell::Type;
  // A tool turns a column of counts into floats when it meets a missing cell.
  const bool is_real = cell.type() == Type::kFloat || cell.type() == Type::kDouble;
  if (is_real && !std::signbit(cell.real()) && cell.real() < 1e6 &&
      cell.real() == std::trunc(cell.real()))
    cell = Cell::of_integer(static_cast<int64_t>(cell.real()));

  const bool is_short = cell.is_text() && cell.text().size() < kFirstType;
  bytes += static_cast<char>(is_short ? cell.text().size()
                                      : kFirstType + static_cast<size_t>(cell.type()));
  switch (cell.type()) {
    case Type::kInteger:
      return append_varint(bytes, *cell.integer());
    case Type::kFloat:
      return append_bytes(bytes, static_cast<float>(cell.real()));
    case Type::kDouble:
      return append_bytes(bytes, cell.real());
    case Type::kDate:
      return append_varint(bytes, cell.seconds() / kSecondsInADay);
    case Type::kTime:
      append_varint(bytes, cell.seconds());
      return append_varint(bytes, cell.nanoseconds());
    case Type::kList:
      return append_varint(bytes, cell.items().size());
    case Type::kText:
      is_short ? static_cast<void>(bytes += cell.text()) : append_sized(bytes, cell.text());
  }
}

Cell unpack_single(std::string_view& bytes) {
  using Type = Cell::Type;
  const auto first = take_bytes<uint8_t>(bytes);
  if (first < kFirstType) return std::exchange(bytes, bytes.substr(first)).substr(0, first);
  const auto take_integer = [&] { return static_cast<int64_t>(take_varint(bytes)); };
  switch (static_cast<Type>(first - kFirstType)) {
    case Type::kInteger:
      return Cell::of_integer(take_integer());
    case Type::kFloat:
      return Cell::of_real(take_bytes<float>(bytes));
    case Type::kDouble:
      return Cell::of_real(take_bytes<double>(bytes));
    case Type::kDate:
      return Cell::of_date(take_integer());
    case Type::kTime: {
      const int64_t seconds = take_integer();
      return Cell::of_time(seconds, take_varint(bytes));
    }
    default:
      return take_sized(bytes);
  }
}

}  // namespace

void pack_cell(Cell cell, std::string& bytes) {
  pack_single(cell, bytes);
  if (!cell.is_list()) return;
  for (const Cell item : cell.items()) pack_single(item, bytes);
}

Cell unpack_cell(std::string_view& bytes, std::vector<Cell>& items) {
  if (!bytes.starts_with(static_cast<char>(kFirstType + static_cast<int>(Cell::Type::kList))))
    return unpack_single(bytes);
  bytes.remove_prefix(1);
  items.clear();
  for (uint64_t left = take_varint(bytes); left > 0; --left) items.push_back(unpack_single(bytes));
  return Cell::of_list(items);
}

}  // namespace clickmill
