#include "core/data/rows.h"

#include "proto/schema_facts.h"

namespace clickmill {

void throw_wrong_kind(const pb::Field& field, size_t column, std::string_view cell) {
  const char* cause = field.kind() == pb::Field::NUMBER
                          ? "a plain number; if the column holds names or lists, train with it in "
                            "data.categories or data.lists"
                          : "an hour of the form YYMMDDHH";
  throw CellError(column, fmt::format("{} is {}, which is not {}", printable(field.name()),
                                      quoted_text(cell), cause));
}

RowParser::RowParser(const pb::Schema& schema) : schema_(schema) {
  for (int f = 0; f < schema.fields_size(); ++f) {
    kinds_.push_back(schema.fields(f).kind());
    encoders_.emplace_back(schema.fields(f), f);
    if (schema.plain_numbers() && is_quantity(schema.fields(f))) quantities_.push_back(f);
  }
}

void RowParser::parse(const pb::Chunk& chunk, Rows& rows) {
  rows.clear();
  buffer_.read_ahead(chunk);
  for (const pb::Block& block : chunk.blocks()) {
    if (!block.windows().empty()) {
      unpack(block.windows(), rows);
      continue;
    }
    const pb::Layout& layout = chunk.layouts(static_cast<int>(block.layout()));
    BlockReader reader(layout, block, buffer_);
    const bool has_dots = reader.text().find('.') != std::string_view::npos;
    reader.for_each_row([&](auto cells) { parse_row(layout, cells, rows, has_dots); });
  }
}

// Flattened, since a call costs as much as hashing a cell does.
__attribute__((flatten)) void RowParser::parse_row(const pb::Layout& layout,
                                                   std::span<const std::string_view> cells,
                                                   Rows& rows, bool may_hold_dots) const {
  const int32_t* columns = layout.field_columns().data();
  const auto cell_of = [&](size_t f) {
    return columns[f] < 0 ? std::string_view() : cells[columns[f]];
  };
  const size_t fields = kinds_.size();
  // Where labels are read, a header's fails as one.
  if (columns[0] >= 0 && cell_of(0) == schema_.fields(0).name() && fields > 1 &&
      cell_of(1) == schema_.fields(1).name()) {
    throw CellError(0,
                    "the header is repeated here; give the files one by one, and do not join them");
  }
  rows.labels.push_back(label_of(cells, layout));
  rows.cells.resize(rows.cells.size() + fields);
  Key* keys = &rows.cells[rows.cells.size() - fields];
  for (size_t f = 0; f < fields; ++f) {
    const std::string_view cell = cell_of(f);
    if (kinds_[f] == pb::Field::CATEGORY) {
      keys[f] = encoders_[f].category(cell, may_hold_dots);
    } else if (kinds_[f] == pb::Field::LIST) {
      const size_t first = rows.items.size();
      encoders_[f].list(cell, rows.items);
      keys[f] = rows.list_cell(first);
    } else {
      const std::optional<Key> key =
          kinds_[f] == pb::Field::NUMBER ? encoders_[f].number(cell) : encoders_[f].derived(cell);
      if (!key) throw_wrong_kind(schema_.fields(static_cast<int>(f)), columns[f], cell);
      keys[f] = *key;
    }
  }
  for (const int f : quantities_) {
    const std::optional<float> number = encoders_[f].plain_number(cell_of(f));
    rows.numbers.insert(rows.numbers.end(), {number.value_or(0), number ? 0.0F : 1.0F});
  }
}

// A row of a block's windows is: whether it starts one, its label, its origin, and each field's
// key. A list is its length and its keys. The first and the last of those are link_row()'s.
void RowParser::pack_row(const Rows& rows, uint64_t origin, std::string& bytes) const {
  append_bytes(bytes, rows.labels[0]);
  append_bytes(bytes, origin);
  for (size_t f = 0; f + 1 < kinds_.size(); ++f) {
    if (kinds_[f] != pb::Field::LIST) {
      append_bytes(bytes, rows.cells[f]);
      continue;
    }
    append_bytes(bytes, static_cast<uint32_t>(rows.list(rows.cells[f]).size()));
    bytes += bytes_of(rows.list(rows.cells[f]));
  }
}

float link_row(const pb::Schema& schema, std::string_view packed, const RowLink& link,
               std::string& windows) {
  const auto label = take_bytes<float>(packed);
  append_bytes(windows, link.starts_window);
  append_bytes(windows, link.only_history ? kNoLabel : label);
  windows += packed;
  append_bytes(windows, previous_label_key(schema.fields_size() - 1, link.previous_label));
  return label;
}

void RowParser::unpack(std::string_view windows, Rows& rows) const {
  while (!windows.empty()) {
    if (take_bytes<char>(windows) != 0) rows.window_starts.push_back(rows.size());
    rows.labels.push_back(take_bytes<float>(windows));
    rows.origins.push_back(take_bytes<uint64_t>(windows));
    for (const pb::Field::Kind kind : kinds_) {
      if (kind != pb::Field::LIST) {
        rows.cells.push_back(take_bytes<Key>(windows));
        continue;
      }
      const size_t first = rows.items.size();
      for (auto left = take_bytes<uint32_t>(windows); left > 0; --left) {
        rows.items.push_back(take_bytes<Key>(windows));
      }
      rows.cells.push_back(rows.list_cell(first));
    }
  }
}

}  // namespace clickmill
