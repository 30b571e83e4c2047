#include "data/encode/rows.h"

#include "data/dataset/kept_cells.h"
#include "proto/schema_facts.h"

namespace clickmill {

void throw_wrong_kind(const pb::Layout& layout, const pb::Field& field, size_t column,
                      std::string_view cell) {
  const auto cause = [&]() -> std::string {
    if (field.kind() == pb::Field::LIST) return "a list of at most " + count_of(kMostItems, "item");
    if (field.kind() == pb::Field::NUMBER && layout.path().empty()) return "a plain number";
    if (field.kind() == pb::Field::NUMBER && with_decimal_point(cell)) {
      return "a plain number; set data.decimal=comma if that is a decimal comma, or put the column "
             "in data.lists if it separates items";
    }
    if (field.kind() == pb::Field::NUMBER) {
      return "a plain number; if the column holds names or lists, train with it in data.categories "
             "or data.lists";
    }
    return field.any_time() ? "a date that starts with the year, or a Unix time"
                            : "an hour of the form YYMMDDHH";
  };
  throw CellError(column, fmt::format("{} is {}, which is not {}", printable(field.name()),
                                      quoted_text(cell), cause()));
}

RowParser::RowParser(const pb::Schema& schema) : schema_(schema) {
  for (int f = 0; f < schema.fields_size(); ++f) {
    kinds_.push_back(schema.fields(f).kind());
    encoders_.emplace_back(schema.fields(f), f);
    if (schema.plain_numbers() && is_quantity(schema.fields(f))) quantities_.push_back(f);
  }
}

pb::BadRows RowParser::parse(const pb::Chunk& chunk, Rows& rows) {
  rows.clear();
  reader_.restart();
  unpack(chunk.windows(), rows);
  KeptCells kept;
  reader_.read(chunk, [&](const pb::Layout& layout, Cells cells) {
    kept.add(layout, reader_);
    parse_row(layout, cells, rows, reader_.may_hold_dots());
  });
  rows.kept = kept.take();
  rows.cells.resize(rows.size() * kinds_.size());
  pb::BadRows bad = reader_.bad_rows();
  bad.set_chunk(chunk.id());
  return bad;
}

// Flattened, since a call costs as much as hashing a cell does.
__attribute__((flatten)) void RowParser::parse_row(const pb::Layout& layout, Cells cells,
                                                   Rows& rows, bool may_hold_dots) const {
  const int32_t* columns = layout.field_columns().data();
  const auto cell_of = [&](size_t f) {
    return columns[f] < 0 ? std::string_view() : cells[columns[f]];
  };
  const size_t fields = kinds_.size();
  // Catches a header line among the rows. If labels are read, its label cell fails in any case.
  if (columns[0] >= 0 && cell_of(0) == schema_.fields(0).name() && fields > 1 &&
      cell_of(1) == schema_.fields(1).name()) {
    throw CellError(0,
                    "the header is repeated here; give the files one by one, and do not join them");
  }
  const float label = label_of(cells, layout);
  const double weight = weight_of(cells, layout);
  rows.cells.resize((rows.size() + 1) * fields);
  Key* keys = &rows.cells[rows.cells.size() - fields];
  for (size_t f = 0; f < fields; ++f) {
    const std::string_view cell = cell_of(f);
    if (kinds_[f] == pb::Field::CATEGORY) {
      keys[f] = encoders_[f].category(cell, may_hold_dots);
    } else if (kinds_[f] == pb::Field::LIST) {
      const size_t first = rows.items.size();
      const int field = static_cast<int>(f);
      if (!encoders_[f].list(cell, layout.parquet() && layout.stored_lists(field), rows.items)) {
        rows.items.resize(first);
        throw_wrong_kind(layout, schema_.fields(field), columns[f], cell);
      }
      keys[f] = rows.list_cell(first);
    } else {
      const std::optional<Key> key =
          kinds_[f] == pb::Field::NUMBER ? encoders_[f].number(cell) : encoders_[f].derived(cell);
      if (!key) throw_wrong_kind(layout, schema_.fields(static_cast<int>(f)), columns[f], cell);
      keys[f] = *key;
    }
  }
  rows.labels.push_back(label);
  if (layout.has_weight_column())
    rows.weights.push_back(static_cast<float>(weight / schema_.mean_weight()));
  if (layout.has_group_column())
    rows.groups.push_back(name_hash(cells[layout.group_column()]).value_or(0));
  for (const int f : quantities_) {
    const std::optional<float> number = encoders_[f].plain_number(cell_of(f));
    rows.numbers.insert(rows.numbers.end(), {number.value_or(0), number ? 0.0F : 1.0F});
  }
}

}  // namespace clickmill
