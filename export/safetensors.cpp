#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "export/formats.h"
#include "proto/signature_facts.h"
#include "store/shard_view.h"

namespace clickmill {

// A shard's keys are sorted, and their top bits are the shard's number, so writing shard by shard
// sorts all keys.
void write_safetensors(const Checkpoint& model, File& out, const std::function<void()>& between) {
  nlohmann::ordered_json tensors;
  uint64_t end = 0;
  // All keys come first, since they need the widest alignment.
  for (const bool keys : {true, false}) {
    for (int table = 0; table < model.tables(); ++table) {
      uint64_t rows = 0;
      for (int shard = 0; shard < kShards; ++shard) rows += model.shard(table, shard).rows();
      const auto declare = [&](const char* name, const char* type,
                               const std::vector<uint64_t>& shape, uint64_t row_bytes) {
        const uint64_t begin = std::exchange(end, end + rows * row_bytes);
        tensors[name_in(model.manifest().signature().tables(table), name)] = {
            {"dtype", type}, {"shape", shape}, {"data_offsets", {begin, end}}};
      };
      const uint64_t dim = model.dim(table);
      if (keys) {
        declare("keys", "U64", {rows}, sizeof(Key));
      } else {
        declare("vectors", "F32", {rows, dim}, dim * sizeof(float));
        declare("weights", "F32", {rows}, sizeof(float));
      }
    }
  }
  std::string header = tensors.dump();
  header.append(-header.size() % sizeof(Key), ' ');  // So that the tensors can be mapped.
  std::string length;
  append_bytes(length, uint64_t{header.size()});
  out.write(length + header);

  const auto for_each_shard = [&](int table, const auto& use) {
    for (int shard = 0; shard < kShards; ++shard) {
      use(ShardView(model, model.shard(table, shard)));
      model.release(model.shard(table, shard));
      between();
    }
  };
  std::vector<float> part;
  const auto write_columns = [&](int table, uint64_t first, uint64_t count) {
    std::vector<float> spare(model.dim(table) + 1);
    for_each_shard(table, [&](const ShardView& shard) {
      part.resize(shard.keys().size() * count);
      for (size_t i = 0; i < shard.keys().size(); ++i)
        std::copy_n(shard.row(i, spare.data()) + first, count, part.data() + i * count);
      out.write(bytes_of(part));
    });
  };
  for (int table = 0; table < model.tables(); ++table)
    for_each_shard(table, [&](const ShardView& shard) { out.write(bytes_of(shard.keys())); });
  for (int table = 0; table < model.tables(); ++table) {
    write_columns(table, 0, model.dim(table));
    write_columns(table, model.dim(table), 1);
  }
}

}  // namespace clickmill
