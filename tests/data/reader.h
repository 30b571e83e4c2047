#pragma once

#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"
#include "data/schema/inference.h"
#include "tests/support/files.h"

namespace clickmill {

using KeyTable = std::vector<std::vector<Key>>;  // Each row's label, then its keys.

inline KeyTable read_rows(std::vector<pb::Layout> files, const pb::Schema& schema,
                          const ChunkOptions& options) {
  ChunkPlanner planner(std::move(files), options);
  RowParser parser(schema);
  Rows rows;
  KeyTable table;
  while (const std::optional<pb::Chunk> chunk = planner.next()) {
    parser.parse(*chunk, rows);
    for (size_t row = 0; row < rows.size(); ++row) {
      std::vector<Key>& keys = table.emplace_back(1, rows.labels[row] == 1 ? 1 : 0);
      for (int f = 0; f < schema.fields_size(); ++f) {
        const Key& cell = rows.cells[row * schema.fields_size() + f];
        const auto items =
            schema.fields(f).kind() == pb::Field::LIST ? rows.list(cell) : std::span(&cell, 1);
        keys.insert(keys.end(), items.begin(), items.end());
      }
    }
  }
  return table;
}

class Reader : public testing::Test {
 protected:
  std::vector<DataFile> open(std::string_view text, const pb::Schema& known = pb::Schema()) {
    settings.train = {write_file(dir / "log", text)};
    return open_data_files(settings.train, settings, known);
  }
  pb::Schema schema_of(std::string_view text) { return infer_schema(open(text), settings).schema; }
  KeyTable read(std::string_view text, const pb::Schema& schema) {
    return read_rows(bind_columns(open(text, schema), schema, true), schema, {});
  }
  std::string refusal(std::string_view text) {
    return refusal_of([&] { read(text, schema_of(text)); });
  }

  TempDir dir;
  DataSettings settings;
};

}  // namespace clickmill
