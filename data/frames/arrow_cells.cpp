// Types are named by format strings: https://arrow.apache.org/docs/format/CDataInterface.html

#include "data/frames/arrow_cells.h"

#include <cstring>

#include <absl/strings/str_split.h>

#include "base/bytes.h"
#include "base/text/text.h"
#include "data/text/records.h"

namespace clickmill {
namespace {

constexpr int kBytesAhead = 128;

const char* buffer_of(const ArrowArray& array, int64_t number) {
  return static_cast<const char*>(array.buffers[number]);
}

// A row is read across all the columns, which are more streams than the CPU would fetch ahead.
template <class Value>
Value read_in_stream(const char* values, int64_t at) {
  __builtin_prefetch(values + at * sizeof(Value) + kBytesAhead);
  return read_at<Value>(values, at);
}

// `read` takes (array, position in its buffers, storage), and is not called for a null.
template <class Read>
CellReader unless_null(Read read) {
  return [read](const ArrowArray& array, int64_t index, CellStorage& storage) -> Cell {
    return is_null(array, index) ? Cell() : read(array, array.offset + index, storage);
  };
}

// `make` takes (value) and returns its cell. Or for a type that a Cell lacks, such as a decimal, it
// takes (text, value) and appends.
template <class Value, class Make>
CellReader values_of(Make make) {
  return unless_null([make](const ArrowArray& array, int64_t at, CellStorage& storage) -> Cell {
    const auto value = read_in_stream<Value>(buffer_of(array, 1), at);
    if constexpr (std::is_invocable_v<Make, Value>) {
      return make(value);
    } else {
      Text text;
      make(text, value);
      return storage.keep({text.data(), text.size()});
    }
  });
}

template <class Value>
CellReader integers_of() {
  return values_of<Value>([](Value value) { return Cell::of_integer(value); });
}

template <class Offset>
CellReader texts_of() {
  return unless_null([](const ArrowArray& array, int64_t at, CellStorage&) {
    const auto start = read_in_stream<Offset>(buffer_of(array, 1), at);
    __builtin_prefetch(buffer_of(array, 2) + start + kBytesAhead);
    const auto size = static_cast<size_t>(read_at<Offset>(buffer_of(array, 1), at + 1) - start);
    return Cell(trimmed({buffer_of(array, 2) + start, size}));
  });
}

// A view is four numbers: the text's length, and then the text itself if it fits, or else its
// start, its buffer and its place there.
Cell viewed_text(const ArrowArray& array, int64_t at, CellStorage& /*storage*/) {
  const char* view = buffer_of(array, 1) + 16 * at;
  const size_t size = read_in_stream<uint32_t>(view, 0);
  if (size <= 12) return trimmed({view + 4, size});
  return trimmed(
      {buffer_of(array, 2 + read_at<int32_t>(view, 2)) + read_at<int32_t>(view, 3), size});
}

// The numbers after the colon of a format such as "d:19,4".
std::vector<int> parameters_of(std::string_view format) {
  std::vector<int> numbers;
  const std::vector<std::string> parts =
      absl::StrSplit(std::string(format.substr(format.find(':') + 1)), ',');
  numbers.reserve(parts.size());
  for (const std::string& part : parts) numbers.push_back(std::stoi(part));
  return numbers;
}

// Metadata is a count, and then keys and values that each follow their length.
bool is_uuid(const ArrowSchema& field) {
  const char* next = field.metadata;
  const auto take_number = [&] { return read_at<int32_t>(std::exchange(next, next + 4), 0); };
  for (int texts = next == nullptr ? 0 : 2 * take_number(); texts > 0; --texts) {
    const size_t size = take_number();
    if (std::string_view(std::exchange(next, next + size), size) == "arrow.uuid") return true;
  }
  return false;
}

CellReader fixed_bytes(const ArrowSchema& field) {
  using Uuid = std::array<uint8_t, 16>;
  if (is_uuid(field))
    return values_of<Uuid>([](Text& text, Uuid value) { format_uuid(text, value.data()); });
  const size_t width = parameters_of(field.format)[0];
  return unless_null([width](const ArrowArray& array, int64_t at, CellStorage&) {
    return Cell(trimmed({buffer_of(array, 1) + at * width, width}));
  });
}

CellReader decimals(std::string_view format) {
  const std::vector<int> parameters = parameters_of(format);  // Precision, scale, perhaps bits.
  const int bits = parameters.size() > 2 ? parameters[2] : 128;
  const auto write = [scale = parameters[1]](Text& text, auto value) {
    format_decimal(text, fmt::format("{}", value), scale);
  };
  if (parameters[1] < 0 || bits > 128) return {};
  if (bits == 128) return values_of<__int128_t>(write);
  return bits == 64 ? values_of<int64_t>(write) : values_of<int32_t>(write);
}

// A timestamp's ticks are in UTC whatever its zone.
CellReader times(std::string_view format) {
  if (format == "tdD") return values_of<int32_t>(Cell::of_date);
  const char unit = format[2];
  const int64_t per_second = unit == 's'   ? 1
                             : unit == 'm' ? 1000
                             : unit == 'u' ? 1'000'000
                                           : 1'000'000'000;
  const auto time_of_day = [per_second](Text& text, int64_t ticks) {
    format_time(text, ticks, per_second);
  };
  switch (format[1]) {
    case 'd':
      return values_of<int64_t>([per_second](int64_t ticks) {
        return Cell::of_date(ticks / per_second / kSecondsInADay);
      });
    case 's':
      return values_of<int64_t>(
          [per_second](int64_t ticks) { return Cell::of_ticks(0, ticks, per_second); });
    case 't':
      return per_second <= 1000 ? values_of<int32_t>(time_of_day) : values_of<int64_t>(time_of_day);
    case 'D':
      return values_of<int64_t>(
          [per_second](int64_t ticks) { return Cell::of_duration(ticks, per_second); });
    default:
      return {};
  }
}

// As in Parquet, a struct of one field stands for that field.
CellReader item_reader(const ArrowSchema& item) {
  if (std::string_view(item.format) != "+s" || item.n_children != 1)
    return shape_of(item) == ColumnShape::kList ? CellReader() : cell_reader(item);
  const CellReader read_field = item_reader(*item.children[0]);
  if (!read_field) return {};
  return unless_null([read_field](const ArrowArray& array, int64_t at, CellStorage& storage) {
    return read_field(*array.children[0], at, storage);
  });
}

// `start_of(array, position)` is where a list starts among the items, and the one before it ends.
template <class StartOf>
CellReader lists_of(const ArrowSchema& item, StartOf start_of) {
  const CellReader read_item = item_reader(item);
  if (!read_item) return {};
  return unless_null([=](const ArrowArray& array, int64_t at, CellStorage& storage) {
    const int64_t start = start_of(array, at);
    const size_t size = start_of(array, at + 1) - start;
    if (size * sizeof(Cell) > kLongestRecord)
      throw CellError(0, fmt::format("a list is longer than {} MiB", kLongestRecord >> 20));
    std::vector<Cell> items(size);
    for (size_t i = 0; i < size; ++i) items[i] = read_item(*array.children[0], start + i, storage);
    return storage.keep(std::move(items));
  });
}

template <class Offset>
int64_t stored_offset(const ArrowArray& array, int64_t at) {
  return read_at<Offset>(buffer_of(array, 1), at);
}

CellReader nested(const ArrowSchema& field) {
  const std::string_view format = field.format;
  if (format == "+l") return lists_of(*field.children[0], stored_offset<int32_t>);
  if (format == "+L") return lists_of(*field.children[0], stored_offset<int64_t>);
  if (!format.starts_with("+w:")) return {};
  return lists_of(*field.children[0], [size = parameters_of(format)[0]](
                                          const ArrowArray&, int64_t at) { return at * size; });
}

CellReader plain_reader(const ArrowSchema& field) {
  const auto real = [](auto value) { return Cell::of_real(value); };
  switch (field.format[0]) {
    case 'n':
      return [](const ArrowArray&, int64_t, CellStorage&) { return Cell(); };
    case 'b':
      return unless_null([](const ArrowArray& array, int64_t at, CellStorage&) {
        return Cell::of_truth(bit_at(array.buffers[1], at));
      });
    case 'c':
      return integers_of<int8_t>();
    case 'C':
      return integers_of<uint8_t>();
    case 's':
      return integers_of<int16_t>();
    case 'S':
      return integers_of<uint16_t>();
    case 'i':
      return integers_of<int32_t>();
    case 'I':
      return integers_of<uint32_t>();
    case 'l':
      return integers_of<int64_t>();
    case 'L':  // It may not fit a cell's integer.
      return values_of<uint64_t>(format_integer<uint64_t>);
    case 'e':
      return values_of<uint16_t>(Cell::of_half);
    case 'f':
      return values_of<float>(real);
    case 'g':
      return values_of<double>(real);
    case 'u':
    case 'z':
      return texts_of<int32_t>();
    case 'U':
    case 'Z':
      return texts_of<int64_t>();
    case 'v':
      return unless_null(viewed_text);
    case 'w':
      return fixed_bytes(field);
    case 'd':
      return decimals(field.format);
    case 't':
      return times(field.format);
    case '+':
      return nested(field);
    default:
      return {};
  }
}

}  // namespace

CellReader cell_reader(const ArrowSchema& field) {
  if (field.dictionary == nullptr) return plain_reader(field);
  CellReader read_value = cell_reader(*field.dictionary);
  if (!read_value) return {};
  return [read_code = plain_reader(field), read_value](const ArrowArray& array, int64_t index,
                                                       CellStorage& storage) {
    const std::optional<int64_t> code = read_code(array, index, storage).integer();
    return code ? read_value(*array.dictionary, *code, storage) : Cell();
  };
}

bool holds_durations(const ArrowSchema& field) {
  if (field.dictionary != nullptr) return holds_durations(*field.dictionary);
  if (field.n_children == 1) return holds_durations(*field.children[0]);
  return std::string_view(field.format).starts_with("tD");
}

ColumnShape shape_of(const ArrowSchema& field) {
  if (field.dictionary != nullptr) return shape_of(*field.dictionary);
  if (field.format[0] == 'n') return ColumnShape::kEmpty;
  return field.format[0] == '+' ? ColumnShape::kList : ColumnShape::kSingle;
}

}  // namespace clickmill
