#include "data/cells/packed_cells.h"

#include "base/bytes.h"

namespace clickmill {
namespace {

// A cell's first byte is the length of a short text, or else this plus its type.
constexpr uint8_t kFirstType = 240;

// These write at `to`, and return where they ended.
char* put_varint(char* to, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

template <class T>
char* put(char* to, T value) {
  write_at(to, 0, value);
  return to + sizeof(T);
}

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = take_bytes<uint8_t>(bytes);
    value |= uint64_t{byte & 0x7fU} << (shift & 63);
    if (byte < 0x80) return value;
  }
}

char* pack_single(Cell cell, char* to) {
  using Type = Cell::Type;
  // A tool turns a column of counts into floats when it meets a missing cell.
  const bool is_real = cell.type() == Type::kFloat || cell.type() == Type::kDouble;
  if (is_real && !std::signbit(cell.real()) && cell.real() < 1e6 &&
      cell.real() == std::trunc(cell.real()))
    cell = Cell::of_integer(static_cast<int64_t>(cell.real()));

  const bool is_short = cell.is_text() && cell.text().size() < kFirstType;
  *to++ = static_cast<char>(is_short ? cell.text().size()
                                     : kFirstType + static_cast<size_t>(cell.type()));
  switch (cell.type()) {
    case Type::kInteger:
      return put_varint(to, *cell.integer());
    case Type::kFloat:
      return put(to, static_cast<float>(cell.real()));
    case Type::kDouble:
      return put(to, cell.real());
    case Type::kDate:
      return put_varint(to, cell.seconds() / kSecondsInADay);
    case Type::kTime:
      return put_varint(put_varint(to, cell.seconds()), cell.nanoseconds());
    case Type::kList:
      return put_varint(to, cell.items().size());
    default:
      if (!is_short) to = put(to, static_cast<uint32_t>(cell.text().size()));
      return std::ranges::copy(cell.text(), to).out;
  }
}

// Calls visit() for each cell, and after a list for each of its items.
void with_items(std::span<const Cell> cells, const auto& visit) {
  for (const Cell& cell : cells) {
    visit(cell);
    if (cell.is_list()) std::ranges::for_each(cell.items(), visit);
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

void pack_cells(std::span<const Cell> cells, std::string& bytes) {
  constexpr size_t kMostBesideText = 16;  // A time's: its type and two varints.
  const size_t start = bytes.size();
  size_t room = 0;
  with_items(cells, [&](const Cell& cell) {
    room += kMostBesideText + (cell.is_text() ? cell.text().size() : 0);
  });
  bytes.resize(start + room);
  char* end = bytes.data() + start;
  with_items(cells, [&](const Cell& cell) { end = pack_single(cell, end); });
  bytes.resize(end - bytes.data());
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
