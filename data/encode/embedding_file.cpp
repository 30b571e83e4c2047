#include "data/encode/embedding_file.h"

#include <absl/container/flat_hash_set.h>

#include "base/error.h"
#include "base/text/csv.h"
#include "data/cells/vectors.h"
#include "data/dataset/chunk_planner.h"
#include "data/dataset/column_names.h"
#include "data/dataset/data_file.h"
#include "data/encode/rows.h"
#include "data/io/text_stream.h"
#include "data/text/table_head.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// A value is a name, so its commas stay.
pb::Layout with_values_in(uint32_t column, pb::Layout layout) {
  auto& commas = *layout.mutable_decimal_commas();
  commas.erase(std::remove(commas.begin(), commas.end(), column), commas.end());
  layout.set_max_bad_rows(0);
  layout.set_skip_empty_rows(true);
  return layout;
}

// Each whole line is one value, whatever it looks like.
DataFile as_plain_list(DataFile file, const std::string& column) {
  std::string start;
  TextStream::open(file.layout)->read(start, kByteOrderMark.size());
  file.layout.set_rows_begin(start == kByteOrderMark ? start.size() : 0);
  file.layout.set_separator('\n');
  file.layout.set_quoted(false);
  file.layout.clear_header();
  file.layout.clear_decimal_commas();
  file.set_columns({column});
  return file;
}

}  // namespace

Key key_of_value(Cell value, const Encoder& encoder, const pb::Feature& feature,
                 const pb::Layout& layout, int column) {
  if (is_list(feature)) return encoder.name_key(value);
  std::vector<Key> unused;
  const std::optional<Key> key = encoder.encode(value, {unused});
  if (!key) throw_wrong_kind(layout, feature, column, value);
  return *key;
}

const pb::Feature& feature_with_values(const pb::ModelSignature& signature,
                                       const std::string& column) {
  std::vector<std::string> names;
  // Where a column gives two features, the last is the finer.
  for (auto feature = signature.features().rbegin(); feature != signature.features().rend();
       ++feature) {
    names.push_back(feature->name());
    if (column.empty() || !same_name(feature->name(), column)) continue;
    if (is_vector(*feature) || signature.tables(static_cast<int>(feature->table())).dim() == 0)
      throw bad_input("the model has no embedding for each value of {}", quoted_text(column));
    return *feature;
  }
  throw bad_input("the model reads no column {}{}", quoted_text(column), suggestion(column, names));
}

void read_embeddings(const std::string& path, const pb::Feature& feature, int dim,
                     const std::function<void(Key, std::span<const float>)>& use) {
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  pb::ModelSignature known;
  *known.add_features() = feature;
  std::vector<float> numbers;
  int64_t count = 0;
  for (const DataFile& file : open_data_files({path}, {}, known)) {
    const int own = file.find(feature.name()).value_or(file.naming_column());
    BlockReader reader;
    scan_dataset(
        {with_values_in(own, file.layout)}, reader, [&](const pb::Layout& layout, Cells cells) {
          numbers.clear();
          for (int column = 0; std::cmp_less(column, layout.columns()); ++column) {
            if (column == own || file.columns()[column].empty() ||
                append_vector(cells[column], numbers))
              continue;
            throw CellError(column, quoted_cell(cells[column]) +
                                        " is neither a finite number nor a vector of them");
          }
          if (numbers.empty()) return;
          if (std::ssize(numbers) != dim) {
            throw CellError(own, fmt::format("the row has {}, and the embeddings of {} have {}; "
                                             "see model.dim and model.dims",
                                             count_of(numbers.size(), "number"),
                                             quoted_text(feature.name()), dim));
          }
          Cell value = cells[own];
          if (value.is_text() && value.text().starts_with('\'') &&
              is_formula(value.text().substr(1)))
            value = value.text().substr(1);
          use(key_of_value(value, *encoder, feature, layout, own), numbers);
          ++count;
        });
  }
  if (count == 0) throw bad_input("{}: has no embeddings", path);
}

void read_values(const std::string& path, const pb::ModelSignature& signature,
                 const pb::Feature& feature, const DataSettings& settings,
                 const std::function<void(const std::string&, Key)>& use) {
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  absl::flat_hash_set<Key> seen;
  const auto use_items = [&](Cell cell, const pb::Layout& layout, int column) {
    encoder->for_each_item(cell, [&](Cell value) {
      const Key key = key_of_value(value, *encoder, feature, layout, column);
      if (key != encoder->missing_key() && seen.insert(encoder->name_key(value)).second)
        use(value.to_string(), key);
      return true;
    });
  };
  const std::vector<DataFile> files = open_data_files({path}, settings, signature);
  for (const DataFile& given : files) {
    const bool plain_list =
        !given.find(feature.name()) && !given.layout.parquet() &&
        (given.layout.columns() == 1 || (path.ends_with(".txt") && !signature.headerless()));
    const DataFile file =
        plain_list ? as_plain_list(given, feature.name()) : with_names(given, signature, false);
    const int column = file.require(feature.name(), "--column names");
    BlockReader reader;
    scan_dataset(
        {with_values_in(column, file.layout)}, reader,
        [&](const pb::Layout& layout, Cells cells) { use_items(cells[column], layout, column); });
  }
}

}  // namespace clickmill
