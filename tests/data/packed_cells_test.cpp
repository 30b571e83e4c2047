#include "data/cells/packed_cells.h"

#include <gtest/gtest.h>

namespace clickmill {
namespace {

TEST(PackedCells, KeepTheirValuesAndTypes) {
  const std::string long_text(300, 'x');
  const std::vector<Cell> items = {Cell::of_integer(7), {}, "a", Cell::of_real(0.1F)};
  const std::vector<Cell> cells = {{},
                                   "a\tb\n",
                                   std::string_view(long_text).substr(0, 239),
                                   std::string_view(long_text).substr(0, 240),
                                   long_text,
                                   Cell::of_integer(INT64_MIN),
                                   Cell::of_integer(INT64_MAX),
                                   Cell::of_real(3.9F),
                                   Cell::of_real(-0.0),
                                   Cell::of_real(1e300),
                                   Cell::of_date(-1),
                                   Cell::of_time(-5, 999'999'999),
                                   Cell::of_list(items)};
  std::string packed;
  pack_cells(cells, packed);

  std::string_view bytes = packed;
  std::vector<Cell> own_items;
  for (const Cell cell : cells) {
    const Cell unpacked = unpack_cell(bytes, own_items);
    EXPECT_EQ(unpacked.type(), cell.type());
    EXPECT_EQ(unpacked.to_string(), cell.to_string());
  }
  EXPECT_TRUE(bytes.empty());
}

TEST(PackedCells, ACountThatIsStoredAsAFloatTakesNoMoreRoomThanItsText) {
  std::string packed;
  pack_cells(std::array{Cell::of_real(26.0)}, packed);
  EXPECT_EQ(packed.size(), 2);
  std::string_view bytes = packed;
  std::vector<Cell> items;
  EXPECT_EQ(unpack_cell(bytes, items).to_string(), "26");
}

}  // namespace
}  // namespace clickmill
