#include "core/data/rows.h"

#include "core/data/block_reader.h"

namespace clickmill {

void throw_not_a_number(const pb::Field& field, size_t column, std::string_view cell) {
  throw CellError(column, fmt::format("{} is {}, which is not a number; if the column holds names, "
                                      "train with it in data.categories",
                                      printable(field.name()), quoted_text(cell)));
}

RowParser::RowParser(const pb::Schema& schema) : schema_(schema) {
  for (int f = 0; f < schema.fields_size(); ++f) encoders_.emplace_back(schema.fields(f), f);
}

void RowParser::parse(const pb::Chunk& chunk, Rows& rows) {
  rows.clear();
  for (const pb::Block& block : chunk.blocks()) {
    parse_block(chunk.layouts(static_cast<int>(block.layout())), block, rows);
  }
}

void RowParser::parse_block(const pb::Layout& layout, const pb::Block& block, Rows& rows) {
  const BlockReader reader(layout, block, buffer_);
  const bool has_dots = reader.text().find('.') != std::string_view::npos;
  const int fields = schema_.fields_size();
  reader.for_each_row([&](std::span<const std::string_view> cells) {
    rows.labels.push_back(layout.has_label_column() ? label_of(cells, layout) : 0);
    rows.cells.resize(rows.cells.size() + fields);
    Key* keys = &rows.cells[rows.cells.size() - fields];
    for (int f = 0; f < fields; ++f) {
      const std::string_view cell = cells[layout.field_columns(f)];
      const pb::Field& field = schema_.fields(f);
      if (field.kind() == pb::Field::CATEGORY) {
        keys[f] = encoders_[f].category(cell, has_dots);
      } else if (field.kind() == pb::Field::NUMBER) {
        const std::optional<Key> key = encoders_[f].number(cell);
        if (!key) throw_not_a_number(field, layout.field_columns(f), cell);
        keys[f] = *key;
      } else {
        const size_t first = rows.items.size();
        encoders_[f].list(cell, rows.items);
        keys[f] = rows.list_cell(first);
      }
    }
  });
}

}  // namespace clickmill
