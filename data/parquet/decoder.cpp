#include "data/parquet/decoder.h"

#include <type_traits>

#include <arrow/memory_pool.h>
#include <arrow/util/decimal.h>
#include <parquet/exception.h>

#include "data/cells/formatting.h"
#include "data/text/records.h"

namespace clickmill::columnar {
namespace {

using parquet::LogicalType;

std::string_view bytes_of(parquet::ByteArray value, int /*width*/) {
  return {reinterpret_cast<const char*>(value.ptr), value.len};
}

std::string_view bytes_of(parquet::FixedLenByteArray value, int width) {
  return {reinterpret_cast<const char*>(value.ptr), static_cast<size_t>(width)};
}

// `Format` takes (value) and returns its cell. Or for a type that a Cell lacks, such as a decimal,
// it takes (text, value) and appends.
template <class Type, class Format>
class TypedDecoder final : public Decoder {
 public:
  TypedDecoder(const std::shared_ptr<parquet::ColumnReader>& reader, Format how)
      : reader_(std::static_pointer_cast<parquet::TypedColumnReader<Type>>(reader)), format_(how) {}

  bool has_next() override { return reader_->HasNext(); }
  int64_t skip(int64_t count) override { return reader_->Skip(count); }

  void read(Entries& entries) override {
    entries.count = reader_->ReadBatch(Entries::kMost, entries.definitions.data(),
                                       entries.repetitions.data(), values_.data(), &value_count_);
  }

  void fill_cells(Entries& entries) override {
    // Values come packed. Where each one belongs is found without a branch, as nulls are random.
    const int16_t defined = reader_->descr()->max_definition_level();
    int64_t found = 0;
    for (int64_t i = 0; i < entries.count; ++i) {
      entries.cells[i] = {};
      places_[found] = i;
      found += entries.definitions[i] == defined ? 1 : 0;
    }
    if (found != value_count_) throw parquet::ParquetException("a page has too few values");

    if constexpr (std::is_invocable_v<Format, Value>) {
      for (int64_t i = 0; i < found; ++i) entries.cells[places_[i]] = format_(values_[i]);
    } else {
      text_.clear();
      for (int64_t i = 0; i < found; ++i) {
        format_(text_, values_[i]);
        starts_[i + 1] = text_.size();
      }
      for (int64_t i = 0; i < found; ++i)
        entries.cells[places_[i]] =
            std::string_view(text_.data() + starts_[i], starts_[i + 1] - starts_[i]);
    }
  }

 private:
  using Value = typename Type::c_type;

  std::shared_ptr<parquet::TypedColumnReader<Type>> reader_;
  Format format_;
  int64_t value_count_ = 0;
  std::array<Value, Entries::kMost> values_{};
  std::array<uint16_t, Entries::kMost> places_{};
  std::array<uint32_t, Entries::kMost + 1> starts_{};
  Text text_;
};

using Reader = std::shared_ptr<parquet::ColumnReader>;

template <class Type, class Format>
std::unique_ptr<Decoder> decoder(const Reader& reader, Format how) {
  return std::make_unique<TypedDecoder<Type, Format>>(reader, how);
}

template <class Logical>
int64_t ticks_per_second(const LogicalType& type) {
  const auto unit = dynamic_cast<const Logical&>(type).time_unit();
  if (unit == LogicalType::TimeUnit::MILLIS) return 1'000;
  return unit == LogicalType::TimeUnit::MICROS ? 1'000'000 : 1'000'000'000;
}

template <class Type>
std::unique_ptr<Decoder> integer_decoder(const Reader& reader) {
  using Value = typename Type::c_type;
  const LogicalType& type = *reader->descr()->logical_type();
  if (type.is_decimal()) {
    return decoder<Type>(reader, [scale = reader->descr()->type_scale()](Text& text, Value value) {
      format_decimal(text, fmt::format_int(value).c_str(), scale);
    });
  }
  if (type.is_date()) return decoder<Type>(reader, Cell::of_date);
  if (type.is_time()) {
    const int64_t unit = ticks_per_second<parquet::TimeLogicalType>(type);
    return decoder<Type>(reader,
                         [unit](Text& text, Value value) { format_time(text, value, unit); });
  }
  if (type.is_timestamp()) {
    const int64_t unit = ticks_per_second<parquet::TimestampLogicalType>(type);
    return decoder<Type>(reader, [unit](Value value) { return Cell::of_ticks(0, value, unit); });
  }
  if (!type.is_int() || dynamic_cast<const parquet::IntLogicalType&>(type).is_signed())
    return decoder<Type>(reader, [](Value value) { return Cell::of_integer(value); });
  // An unsigned number of 64 bits may not fit a cell's integer, and is nearly always an id.
  if constexpr (sizeof(Value) == sizeof(uint64_t))
    return decoder<Type>(reader, format_integer<uint64_t>);
  return decoder<Type>(reader,
                       [](Value value) { return Cell::of_integer(static_cast<uint32_t>(value)); });
}

template <class Type>
std::unique_ptr<Decoder> real_decoder(const Reader& reader) {
  return decoder<Type>(reader, [](auto value) { return Cell::of_real(value); });
}

template <class Type>
std::unique_ptr<Decoder> bytes_decoder(const Reader& reader) {
  using Value = typename Type::c_type;
  const LogicalType& type = *reader->descr()->logical_type();
  const int width = reader->descr()->type_length();
  if (type.is_decimal()) {
    const int scale = reader->descr()->type_scale();
    return decoder<Type>(reader, [width, scale](Text& text, Value value) {
      const auto length = static_cast<int32_t>(bytes_of(value, width).size());
      PARQUET_ASSIGN_OR_THROW(const auto number,
                              arrow::Decimal256::FromBigEndian(value.ptr, length));
      format_decimal(text, number.ToIntegerString(), scale);
    });
  }
  // Arrow refuses a schema in which these two have the wrong width.
  if (type.is_UUID())
    return decoder<Type>(reader, [](Text& text, Value value) { format_uuid(text, value.ptr); });
  if (type.is_float16())
    return decoder<Type>(
        reader, [](Value value) { return Cell::of_half(value.ptr[0] | value.ptr[1] << 8); });
  return decoder<Type>(reader, [width](Value value) { return trimmed(bytes_of(value, width)); });
}

// Nanoseconds of the day, and then the Julian day.
Cell int96_cell(const parquet::Int96& value) {
  const auto nanoseconds = static_cast<int64_t>(uint64_t{value.value[1]} << 32 | value.value[0]);
  const int64_t days = static_cast<int32_t>(value.value[2]) - parquet::kJulianToUnixEpochDays;
  return Cell::of_ticks(days, nanoseconds, 1'000'000'000);
}

}  // namespace

std::unique_ptr<Decoder> Decoder::make(const parquet::ColumnDescriptor& column,
                                       std::unique_ptr<parquet::PageReader> pages,
                                       int64_t duration_unit) {
  const Reader reader =
      parquet::ColumnReader::Make(&column, std::move(pages), arrow::system_memory_pool());
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
      return decoder<parquet::BooleanType>(reader, Cell::of_truth);
    case parquet::Type::INT32:
      return integer_decoder<parquet::Int32Type>(reader);
    case parquet::Type::INT64:
      if (duration_unit == 0) return integer_decoder<parquet::Int64Type>(reader);
      return decoder<parquet::Int64Type>(reader, [duration_unit](int64_t ticks) {
        return Cell::of_duration(ticks, duration_unit);
      });
    case parquet::Type::INT96:
      return decoder<parquet::Int96Type>(reader, int96_cell);
    case parquet::Type::FLOAT:
      return real_decoder<parquet::FloatType>(reader);
    case parquet::Type::DOUBLE:
      return real_decoder<parquet::DoubleType>(reader);
    case parquet::Type::BYTE_ARRAY:
      return bytes_decoder<parquet::ByteArrayType>(reader);
    default:  // ColumnReader::Make has refused any other.
      return bytes_decoder<parquet::FLBAType>(reader);
  }
}

bool can_decode(const parquet::ColumnDescriptor& column) {
  const LogicalType& type = *column.logical_type();
  if (type.is_decimal()) return column.type_precision() <= arrow::Decimal256::kMaxPrecision;
  return !type.is_interval();
}

}  // namespace clickmill::columnar
