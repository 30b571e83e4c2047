#include "data/encode/rows.h"

#include "data/dataset/kept_cells.h"
#include "proto/signature_facts.h"

namespace clickmill {

void throw_wrong_kind(const pb::Layout& layout, const pb::Feature& feature, size_t column,
                      std::string_view cell) {
  const auto cause = [&]() -> std::string {
    if (feature.kind() == pb::Feature::LIST)
      return "a list of at most " + count_of(kMostItems, "item");
    if (feature.kind() == pb::Feature::NUMBER && layout.path().empty()) return "a plain number";
    if (feature.kind() == pb::Feature::NUMBER && with_decimal_point(cell)) {
      return "a plain number; set data.decimal=comma if that is a decimal comma, or put the column "
             "in data.lists if it separates items";
    }
    if (feature.kind() == pb::Feature::NUMBER) {
      return "a plain number; if the column holds names or lists, train with it in data.categories "
             "or data.lists";
    }
    return feature.any_time() ? "a date that starts with the year, or a Unix time"
                              : "an hour of the form YYMMDDHH";
  };
  throw CellError(column, fmt::format("{} is {}, which is not {}", printable(feature.name()),
                                      quoted_text(cell), cause()));
}

RowParser::RowParser(const pb::ModelSignature& signature) : signature_(signature) {
  for (int f = 0; f < signature.features_size(); ++f) {
    kinds_.push_back(signature.features(f).kind());
    encoders_.emplace_back(signature.features(f), f);
    if (signature.plain_numbers() && is_quantity(signature.features(f))) quantities_.push_back(f);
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
  const int32_t* columns = layout.feature_columns().data();
  const auto cell_of = [&](size_t f) {
    return columns[f] < 0 ? std::string_view() : cells[columns[f]];
  };
  const size_t features = kinds_.size();
  // Catches a header line among the rows. If labels are read, its label cell fails in any case.
  if (columns[0] >= 0 && cell_of(0) == signature_.features(0).name() && features > 1 &&
      cell_of(1) == signature_.features(1).name()) {
    throw CellError(0,
                    "the header is repeated here; give the files one by one, and do not join them");
  }
  const float label = label_of(cells, layout);
  const double weight = weight_of(cells, layout);
  rows.cells.resize((rows.size() + 1) * features);
  Key* keys = &rows.cells[rows.cells.size() - features];
  for (size_t f = 0; f < features; ++f) {
    const std::string_view cell = cell_of(f);
    if (kinds_[f] == pb::Feature::CATEGORY) {
      keys[f] = encoders_[f].category(cell, may_hold_dots);
    } else if (kinds_[f] == pb::Feature::LIST) {
      const size_t first = rows.items.size();
      const int feature = static_cast<int>(f);
      if (!encoders_[f].list(cell, layout.parquet() && layout.stored_lists(feature), rows.items)) {
        rows.items.resize(first);
        throw_wrong_kind(layout, signature_.features(feature), columns[f], cell);
      }
      keys[f] = rows.list_cell(first);
    } else {
      const std::optional<Key> key =
          kinds_[f] == pb::Feature::NUMBER ? encoders_[f].number(cell) : encoders_[f].derived(cell);
      if (!key)
        throw_wrong_kind(layout, signature_.features(static_cast<int>(f)), columns[f], cell);
      keys[f] = *key;
    }
  }
  rows.labels.push_back(label);
  if (layout.has_weight_column())
    rows.weights.push_back(static_cast<float>(weight / signature_.mean_weight()));
  if (layout.has_group_column())
    rows.groups.push_back(name_hash(cells[layout.group_column()]).value_or(0));
  for (const int f : quantities_) {
    const std::optional<float> number = encoders_[f].plain_number(cell_of(f));
    rows.numbers.insert(rows.numbers.end(), {number.value_or(0), number ? 0.0F : 1.0F});
  }
}

}  // namespace clickmill
