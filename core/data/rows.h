#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/keys.h"
#include "core/data/encoder.h"
#include "proto/schema.pb.h"

namespace clickmill {

// Rows of a log as keys.
struct Rows {
  // One for each field of each row. A list's cell is no key, but says where its items are.
  std::vector<Key> cells;
  std::vector<Key> items;
  std::vector<float> labels;  // 0 where labels are not read.

  size_t size() const { return labels.size(); }

  void clear() {
    cells.clear();
    items.clear();
    labels.clear();
  }

  // The cell for the items from `first` on.
  Key list_cell(size_t first) const { return uint64_t{first} << 32 | (items.size() - first); }
  std::span<const Key> list(Key cell) const { return {&items[cell >> 32], cell & UINT32_MAX}; }
};

// Reads chunks under one schema, which it borrows.
class RowParser {
 public:
  explicit RowParser(const pb::Schema& schema);

  // Replaces `rows`. Bad input throws an Error that names the file, the line and the column.
  void parse(const pb::Chunk& chunk, Rows& rows);

 private:
  void parse_block(const pb::Layout& layout, const pb::Block& block, Rows& rows);

  const pb::Schema& schema_;
  std::vector<FieldEncoder> encoders_;
  std::string buffer_;
};

// The error for a cell of a number's column that is not one.
[[noreturn]] void throw_not_a_number(const pb::Field& field, size_t column, std::string_view cell);

}  // namespace clickmill
