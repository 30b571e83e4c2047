#include "data/encode/rows.h"

#include "data/dataset/kept_cells.h"
#include "proto/signature_facts.h"

namespace clickmill {

void throw_wrong_kind(const pb::Layout& layout, const pb::Feature& feature, size_t column,
                      Cell cell) {
  throw CellError(
      column, fmt::format("{} is {}, which is not {}", printable(feature.name()), quoted_cell(cell),
                          encoder_of(feature)->expected(cell, !layout.path().empty())));
}

RowParser::RowParser(const pb::ModelSignature& signature)
    : signature_(signature), numbers_(number_count(signature)) {
  const auto& features = signature.features();
  for (int f = 0; f < features.size(); ++f) {
    encoders_.push_back(encoder_of(features[f]));
    if (number_count(signature, features[f]) > 0) with_numbers_.push_back(f);
    for (int other = 0; other < f && !features[f].parallel_to().empty(); ++other) {
      if (features[other].parallel_to() == features[f].parallel_to())
        parallel_.emplace_back(other, f);
    }
  }
  for (int first = 0, end = 0; first < features.size(); first = end) {
    while (end < features.size() && features[end].kind() == features[first].kind()) ++end;
    runs_.emplace_back(std::span(encoders_).subspan(first, end - first));
  }
}

pb::BadRows RowParser::parse(const pb::Chunk& chunk, Rows& rows) {
  rows.clear();
  return append(chunk, rows);
}

pb::BadRows RowParser::append(const pb::Chunk& chunk, Rows& rows) {
  reader_.restart();
  unpack(chunk.windows(), rows);
  KeptCells kept;
  reader_.read(chunk, [&](const pb::Layout& layout, Cells cells) {
    kept.add(layout, reader_);
    parse_row(layout, cells, rows);
  });
  rows.kept = kept.take();
  rows.keys.resize(rows.size() * encoders_.size());
  rows.labels.resize(rows.size() * signature_.tasks_size());
  rows.numbers.resize(rows.size() * numbers_);
  pb::BadRows bad = reader_.bad_rows();
  bad.set_chunk(chunk.id());
  return bad;
}

void RowParser::parse_row(const pb::Layout& layout, Cells cells, Rows& rows) const {
  const int32_t* columns = layout.feature_columns().data();
  const auto cell_of = [&](int f) { return columns[f] < 0 ? Cell() : cells[columns[f]]; };
  const auto has_name = [&](int f) {
    return cell_of(f).is_text() && cell_of(f).text() == signature_.features(f).name();
  };
  const size_t features = encoders_.size();
  // The reader passes over a header that comes again just as it was. This catches most others. But
  // columns that are named 0, 1, 2 may well hold those numbers.
  if (columns[0] >= 0 && has_name(0) && features > 1 && has_name(1) && !cell_of(0).number()) {
    throw CellError(0, "another header is here; give the files one by one, and do not join them");
  }
  rows.labels.resize(rows.size() * signature_.tasks_size());
  for (int t = 0; t < signature_.tasks_size(); ++t)
    rows.labels.push_back(label_of(cells, layout, t));
  const double weight = weight_of(cells, layout);
  rows.keys.resize((rows.size() + 1) * features);
  Key* keys = &rows.keys[rows.size() * features];
  const Encoder::Row row{rows.items, cells.may_hold_dots()};
  int next = 0;
  for (const Encoder::Run run : runs_) {
    const size_t encoded = run[0]->encode_run(run, columns + next, cells, keys + next, row);
    next += static_cast<int>(encoded);
    if (encoded < run.size())
      throw_wrong_kind(layout, signature_.features(next), columns[next], cell_of(next));
  }
  rows.numbers.resize(rows.size() * numbers_);
  for (const int f : with_numbers_) {
    if (!encoders_[f]->append_numbers(cell_of(f), rows.numbers))
      throw_wrong_kind(layout, signature_.features(f), columns[f], cell_of(f));
  }
  for (const auto& [first, second] : parallel_) {
    const size_t a = rows.list(keys[first]).size();
    const size_t b = rows.list(keys[second]).size();
    if (a == b) continue;
    if (a == 0 || b == 0) {  // An empty list stands for items that are all missing.
      const int empty = a == 0 ? first : second;
      keys[empty] = list_range(rows.items.size(), a + b);
      rows.items.resize(rows.items.size() + a + b, encoders_[empty]->missing_key());
      continue;
    }
    throw CellError(
        columns[second],
        fmt::format(
            "{} has {}, and {} has {}; in the training rows they have an item each for every event",
            printable(signature_.features(second).name()), count_of(b, "item"),
            printable(signature_.features(first).name()), a));
  }
  ++rows.count;
  if (layout.has_weight_column())
    rows.weights.push_back(static_cast<float>(weight / signature_.mean_weight()));
  if (layout.has_group_column())
    rows.groups.push_back(name_hash(cells[layout.group_column()]).value_or(0));
}

}  // namespace clickmill
