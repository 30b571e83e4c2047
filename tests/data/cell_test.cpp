#include <bit>

#include "base/random.h"
#include "data/cells/timestamp.h"
#include "data/kinds/kinds.h"
#include "tests/support/files.h"

namespace clickmill {
namespace {

// Numbers of every size, amounts with a few digits, ids, hours and times.
Cell random_cell(Random& random) {
  const auto bits = hash_of(random.below(UINT32_MAX));
  const double amount =
      static_cast<double>(random.below(2'000'000)) / std::pow(10, random.below(8));
  switch (random.below(9)) {
    case 0:
      return Cell::of_integer(static_cast<int64_t>(bits) >> random.below(64));
    case 1:
      return Cell::of_real(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case 2:
      return Cell::of_real(std::bit_cast<double>(bits));
    case 3:
      return Cell::of_real(static_cast<float>(amount));
    case 4:
      return Cell::of_real(-amount);
    case 5:
      return Cell::of_integer(14'102'100 + static_cast<int64_t>(random.below(40)));
    case 6:
      return Cell::of_real(2'024'022'800.0 + static_cast<double>(random.below(300)));
    case 7:
      return Cell::of_date(static_cast<int64_t>(random.below(5'000'000)) - 1'000'000);
    default:
      return Cell::of_time(static_cast<int64_t>(bits) >> 30, random.below(1'000'000'000));
  }
}

TEST(TypedCells, MeanWhatTheirTextDoesToEveryKind) {
  std::vector<pb::Feature> features;
  for (const Kind* kind : kKinds) {
    for (const bool any_time : {false, true}) {
      pb::Feature& feature = features.emplace_back(with_kind(*kind));
      feature.set_any_time(any_time);
      for (const double edge : {-7.5, 0.1, 3.9, 1e6}) feature.add_edges(edge);
    }
  }
  std::vector<std::unique_ptr<Encoder>> encoders;
  std::ranges::transform(features, std::back_inserter(encoders), encoder_of);
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    const Cell typed = random_cell(random);
    const std::string text = typed.to_string();
    ASSERT_EQ(typed.number(), parse_number(text)) << text;
    ASSERT_EQ(parse_timestamp(typed), parse_timestamp(text)) << text;
    for (const std::unique_ptr<Encoder>& encoder : encoders) {
      std::vector<Key> ours;
      std::vector<Key> theirs;
      ASSERT_EQ(encoder->encode(typed, {ours}), encoder->encode(text, {theirs})) << text;
      ASSERT_EQ(ours, theirs) << text;
    }
  }
}

TEST(TypedCells, AListKeepsItsItemsWholeUnlessItHasSeveralSeparators) {
  pb::Feature feature = with_kind(kListKind);
  feature.set_list_separator(";");
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  const std::vector<Cell> items = {"a;b", "", Cell::of_integer(7)};
  std::vector<Key> keys;
  EXPECT_EQ(encoder->encode(Cell::of_list(items), {keys}), list_range(0, 2));
  EXPECT_THAT(keys, testing::ElementsAre(encoder->name_key("a;b"), encoder->name_key("7.0")));

  feature.set_list_separator(";:");
  feature.set_several_separators(true);
  keys.clear();
  encoder->encode(Cell::of_list(items), {keys});
  EXPECT_THAT(keys, testing::ElementsAre(encoder->name_key("a"), encoder->name_key("b"),
                                         encoder->name_key("7")));
}

TEST(Cells, ADotOrAPlusIsFoundAnywhereInACell) {
  for (size_t size = 0; size < 20; ++size) {
    const std::string plain = std::string(
                                  "/,*-\xae\xab"
                                  "0123456789abcd")
                                  .substr(0, size);
    EXPECT_FALSE(cell_holds_dots(plain));
    for (size_t at = 0; at < size; ++at) {
      for (const char* mark : {".", "+"})
        EXPECT_TRUE(cell_holds_dots(std::string(plain).replace(at, 1, mark))) << size << " " << at;
    }
  }
}

}  // namespace
}  // namespace clickmill
