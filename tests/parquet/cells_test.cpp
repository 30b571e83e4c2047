#include <arrow/extension/uuid.h>

#include "tests/parquet/reading.h"
#include "tests/parquet/tables.h"

namespace clickmill {
namespace {

Words cells_of(const Array& array, const ParquetOptions& options = {}) {
  const TempDir dir;
  Words cells;
  for (const Words& row : rows_of(write_parquet(dir / "a.parquet", {{"a", array}}, options)))
    cells.push_back(row.at(0));
  return cells;
}

Words cells_of(const std::shared_ptr<arrow::DataType>& type, const std::string& json,
               const ParquetOptions& options = {}) {
  return cells_of(array_of(type, json), options);
}

TEST(ParquetCells, IntegersOfEveryWidthAndSignAreExact) {
  const std::vector<std::tuple<std::shared_ptr<arrow::DataType>, std::string, std::string>> ends = {
      {arrow::int8(), "-128", "127"},
      {arrow::int16(), "-32768", "32767"},
      {arrow::int32(), "-2147483648", "2147483647"},
      {arrow::int64(), "-9223372036854775808", "9223372036854775807"},
      {arrow::uint8(), "0", "255"},
      {arrow::uint16(), "0", "65535"},
      {arrow::uint32(), "0", "4294967295"},
      {arrow::uint64(), "0", "18446744073709551615"}};
  for (const auto& [type, least, most] : ends)
    EXPECT_EQ(cells_of(type, fmt::format("[{}, null, {}]", least, most)), (Words{least, "", most}));
  EXPECT_EQ(cells_of(arrow::int32(), "[1, 2]", {.nullable = false}), (Words{"1", "2"}));
}

TEST(ParquetCells, RealsHaveTheirShortestDigitsAndWholeOnesAreIntegers) {
  for (const auto& type : {arrow::float32(), arrow::float64()}) {
    EXPECT_EQ(cells_of(type, "[3.9, -0.1, 260.0, -3.0, 0.0, 1e10, 0.0001, 1e-7]"),
              (Words{"3.9", "-0.1", "260", "-3", "0", "10000000000", "0.0001", "1e-07"}));
    EXPECT_EQ(cells_of(type, "[NaN, null, Inf, -Inf]"), (Words{"", "", "inf", "-inf"}));
  }
  EXPECT_EQ(cells_of(arrow::float64(), "[0.30000000000000004, 1e20, -1e20]"),
            (Words{"0.30000000000000004", "100000000000000000000", "-100000000000000000000"}));
  EXPECT_EQ(cells_of(arrow::float16(), "[3.9, 0.1, 2048, null]"),
            (Words{"3.9", "0.1", "2048", ""}));
}

TEST(ParquetCells, DecimalsAreExactHoweverTheyAreStored) {
  for (const bool integers : {false, true}) {
    const ParquetOptions options{.integer_decimals = integers};
    EXPECT_EQ(cells_of(arrow::decimal128(5, 2), R"(["12.50", "-0.05", "0.00", null])", options),
              (Words{"12.50", "-0.05", "0.00", ""}));
    EXPECT_EQ(cells_of(arrow::decimal128(18, 10), R"(["0.0000000001"])", options),
              Words{"0.0000000001"});
    EXPECT_EQ(cells_of(arrow::decimal128(9, 0), R"(["-7"])", options), Words{"-7"});
  }
  const std::string huge = "-" + std::string(60, '9') + ".125";
  EXPECT_EQ(cells_of(arrow::decimal256(70, 3), "[\"" + huge + "\"]"), Words{huge});
}

TEST(ParquetCells, TextLosesOnlyItsSurroundingSpaces) {
  for (const auto& type : {arrow::utf8(), arrow::large_utf8(), arrow::binary()}) {
    EXPECT_EQ(cells_of(type, R"([" a b ", "", null, "007", "x\ty\n"])"),
              (Words{"a b", "", "", "007", "x\ty\n"}));
  }
  const Words bytes = {"caf\xe9", std::string("a\0b", 3)};
  EXPECT_EQ(cells_of(binary_array(bytes)), bytes);
  EXPECT_EQ(cells_of(arrow::fixed_size_binary(3), R"(["ab ", null])"), (Words{"ab", ""}));
}

TEST(ParquetCells, AUuidHasItsUsualSpelling) {
  const auto bytes = array_of(arrow::fixed_size_binary(16), R"(["0123456789:;<=>?"])");
  EXPECT_EQ(cells_of(arrow::ExtensionType::WrapArray(arrow::extension::uuid(), bytes)),
            Words{"30313233-3435-3637-3839-3a3b3c3d3e3f"});
}

TEST(ParquetCells, BooleansAreWordsAndAColumnOfNullsIsEmpty) {
  EXPECT_EQ(cells_of(arrow::boolean(), "[true, null, false]"), (Words{"true", "", "false"}));
  EXPECT_EQ(cells_of(arrow::null(), "[null, null]"), (Words{"", ""}));
}

TEST(ParquetCells, ACategoricalColumnGivesItsValues) {
  const auto coded = arrow::DictionaryArray::FromArrays(array_of(arrow::int8(), "[1, null, 0, 1]"),
                                                        array_of(arrow::utf8(), R"(["a", "b"])"));
  EXPECT_EQ(cells_of(coded.ValueOrDie()), (Words{"b", "", "a", "b"}));
}

TEST(ParquetCells, AMomentHasOneSpellingInEveryUnitAndZone) {
  using enum arrow::TimeUnit::type;
  const std::string moments =
      R"(["2024-01-07 13:05:09", "2024-02-29 00:00:00.25", "1969-12-31 23:59:59.999", null])";
  const Words expected = {"2024-01-07 13:05:09", "2024-02-29 00:00:00.25",
                          "1969-12-31 23:59:59.999", ""};
  for (const auto unit : {MILLI, MICRO, NANO}) {
    EXPECT_EQ(cells_of(arrow::timestamp(unit), moments), expected);
    EXPECT_EQ(cells_of(arrow::timestamp(unit), moments, {.int96 = true}), expected);
  }
  EXPECT_EQ(cells_of(arrow::timestamp(SECOND, "Asia/Tokyo"), "[1704632709]"), Words{expected[0]});
  EXPECT_EQ(cells_of(arrow::timestamp(NANO), "[1]"), Words{"1970-01-01 00:00:00.000000001"});
  EXPECT_EQ(cells_of(arrow::timestamp(MICRO), "[9223372036854775807]"),
            Words{"294247-01-10 04:00:54.775807"});
}

TEST(ParquetCells, DatesAndTimesOfDayAreIso) {
  EXPECT_EQ(cells_of(arrow::date32(), "[19729, -1, null]"),
            (Words{"2024-01-07", "1969-12-31", ""}));
  EXPECT_EQ(cells_of(arrow::date64(), "[1704585600000]"), Words{"2024-01-07"});
  EXPECT_EQ(cells_of(arrow::time32(arrow::TimeUnit::MILLI), "[47109000, 50]"),
            (Words{"13:05:09", "00:00:00.05"}));
  EXPECT_EQ(cells_of(arrow::time64(arrow::TimeUnit::NANO), "[86399999999999]"),
            Words{"23:59:59.999999999"});
}

TEST(ParquetCells, ANullItemHoldsItsPlaceInAList) {
  const auto joined = [](const Words& items) {
    return fmt::to_string(fmt::join(items, std::string(1, kItemSeparator)));
  };
  for (const auto& type : {arrow::list(arrow::int64()), arrow::large_list(arrow::float32())}) {
    EXPECT_EQ(cells_of(type, "[[1, 2, 3], [], null, [null], [null, 4, null, 5], [6]]"),
              (Words{joined({"1", "2", "3"}), "", "", "", joined({"", "4", "", "5"}), "6"}));
  }
  EXPECT_EQ(cells_of(arrow::fixed_size_list(arrow::utf8(), 2), R"([[" a", "b;c"]])"),
            Words{joined({"a", "b;c"})});
}

TEST(ParquetCells, StructsAreFlattenedAndWhatIsNestedDeeperIsUnreadable) {
  using Shape = ColumnShape;
  const auto& number = arrow::int32();
  const auto user = arrow::struct_({{"age", number}, {"tags", arrow::list(number)}});
  const auto pair = arrow::struct_({{"x", number}, {"y", number}});
  const TempDir dir;
  const Path path = write_parquet(
      dir / "a.parquet", {{"map", array_of(arrow::map(number, number), "[[[1, 2]], null]")},
                          {"user", array_of(user, R"([{"age": 30, "tags": [7]}, null])")},
                          {"lists", array_of(arrow::list(arrow::list(number)), "[[[1]], []]")},
                          {"pairs", array_of(arrow::list(pair), R"([[{"x": 1, "y": 2}], []])")},
                          {"__index_level_0__", array_of(number, "[8, 9]")}});

  const auto file = ParquetFile::open(path);
  std::vector<std::pair<std::string, Shape>> columns;
  for (const auto& column : file->columns()) columns.emplace_back(column.name, column.shape);
  const decltype(columns) expected = {{"map", Shape::kUnreadable},   {"user.age", Shape::kSingle},
                                      {"user.tags", Shape::kList},   {"lists", Shape::kUnreadable},
                                      {"pairs", Shape::kUnreadable}, {"", Shape::kSingle}};
  EXPECT_EQ(columns, expected);
  EXPECT_EQ(rows_of(path),
            (std::vector<Words>{{"", "30", "7", "", "", "8"}, {"", "", "", "", "", "9"}}));
}

}  // namespace
}  // namespace clickmill
