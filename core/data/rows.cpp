#include "core/data/rows.h"

#include "core/data/chunk_planner.h"
#include "core/data/kept_cells.h"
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
    kept.add(layout, cells, reader_.rows_read());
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
  // Where labels are read, a header's fails as one.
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

// A row of a chunk's windows is: whether it starts one, its label, origin, weight, group and plain
// numbers, and each field's key. A list is its length and its keys. The first of those, and the key
// of the previous label, are link_row()'s.
void RowParser::pack_row(const Rows& rows, uint64_t origin, std::string& bytes) const {
  append_bytes(bytes, rows.labels[0]);
  append_bytes(bytes, origin);
  append_bytes(bytes, rows.weights.empty() ? 1 : rows.weights[0]);
  append_bytes(bytes, rows.groups.empty() ? 0 : rows.groups[0]);
  bytes += bytes_of(std::span(rows.numbers));
  for (size_t f = 0; f < kinds_.size() && kinds_[f] != pb::Field::PREVIOUS_LABEL; ++f) {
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
  if (schema.has_sequence())
    append_bytes(windows, previous_label_key(schema.fields_size() - 1, link.previous_label));
  return label;
}

void RowParser::unpack(std::string_view windows, Rows& rows) const {
  while (!windows.empty()) {
    if (take_bytes<char>(windows) != 0) rows.window_starts.push_back(rows.size());
    rows.labels.push_back(take_bytes<float>(windows));
    rows.origins.push_back(take_bytes<uint64_t>(windows));
    rows.weights.push_back(take_bytes<float>(windows));
    rows.groups.push_back(take_bytes<uint64_t>(windows));
    for (size_t i = 0; i < 2 * quantities_.size(); ++i)
      rows.numbers.push_back(take_bytes<float>(windows));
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

LogSize check_first_rows(const std::vector<pb::Layout>& files, const pb::Schema& schema) {
  constexpr double kCheckedRows = 20'000;
  constexpr double kMostBytes = 64 << 20;
  ChunkPlanner planner(for_sampling(files), {.rows = 4096});
  RowParser parser(schema);
  Rows parsed;
  double rows = 0;
  double bytes = 0;
  double share = 1;
  for (std::optional<pb::Chunk> chunk;
       rows < kCheckedRows && (bytes < kMostBytes || rows == 0) && (chunk = planner.next());) {
    rows += parser.parse(*chunk, parsed).places_size();
    rows += static_cast<double>(parsed.size());
    share = chunk->progress_end();
    for (const pb::Block& block : chunk->blocks()) {
      bytes += static_cast<double>(block.end() - block.begin());
    }
  }
  return rows > 0 ? LogSize{rows / share, bytes / rows} : LogSize();
}

}  // namespace clickmill
