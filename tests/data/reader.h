#pragma once

#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"
#include "data/schema/inference.h"
#include "proto/signature_facts.h"
#include "tests/support/files.h"

namespace clickmill {

using KeyTable = std::vector<std::vector<Key>>;  // Each row's label, then its keys.

inline KeyTable read_rows(std::vector<pb::Layout> files, const pb::ModelSignature& signature,
                          const ChunkOptions& options) {
  ChunkPlanner planner(std::move(files), options);
  RowParser parser(signature);
  Rows rows;
  KeyTable table;
  while (const std::optional<pb::Chunk> chunk = planner.next()) {
    parser.parse(*chunk, rows);
    for (size_t row = 0; row < rows.size(); ++row) {
      std::vector<Key>& keys = table.emplace_back(1, rows.labels[row] == 1 ? 1 : 0);
      for (int f = 0; f < signature.features_size(); ++f) {
        const Key& cell = rows.keys[row * signature.features_size() + f];
        const auto items = is_list(signature.features(f)) ? rows.list(cell) : std::span(&cell, 1);
        keys.insert(keys.end(), items.begin(), items.end());
      }
    }
  }
  return table;
}

class Reader : public testing::Test {
 protected:
  std::vector<DataFile> open(std::string_view text,
                             const pb::ModelSignature& known = pb::ModelSignature()) {
    settings.train = {write_file(dir / "log", text)};
    return open_data_files(settings.train, settings, known);
  }
  pb::ModelSignature signature_of(std::string_view text) {
    return infer_schema(open(text), settings).signature;
  }
  KeyTable read(std::string_view text, const pb::ModelSignature& signature) {
    return read_rows(bind_columns(open(text, signature), signature, true), signature, {});
  }
  std::string refusal(std::string_view text) {
    return refusal_of([&] { read(text, signature_of(text)); });
  }

  TempDir dir;
  DataSettings settings;
};

}  // namespace clickmill
