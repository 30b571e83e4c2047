#include "export/formats.h"
#include "store/model_folder.h"
#include "store/shard_view.h"

namespace clickmill {
namespace {

std::string keys_and_rows(const ShardView& shard, size_t dim, bool byte_rows) {
  std::string bytes(bytes_of(shard.keys()));
  for (size_t i = 0; i < shard.keys().size(); ++i) {
    if (byte_rows) {
      append_byte_row(shard.row(i), dim, bytes);
    } else {
      bytes += bytes_of(std::span(shard.row(i), dim + 1));
    }
  }
  return bytes;
}

}  // namespace

pb::Manifest write_serving_model(const Checkpoint& model, const Path& staged,
                                 const std::function<void()>& between) {
  pb::Manifest manifest = model.manifest();
  manifest.set_checkpoint(staged.filename());
  manifest.set_for_serving(true);
  manifest.clear_shards();
  ExtentWriter tables(table_file(staged, 0));
  for (const pb::SavedShard& source : model.manifest().shards()) {
    const pb::Table& table = manifest.signature().tables(static_cast<int>(source.table()));
    pb::SavedShard& shard = *manifest.add_shards();
    shard.set_table(source.table());
    shard.set_shard(source.shard());
    shard.set_rows(source.rows());
    // Counts must stay exact, and a row with no embedding would only grow.
    shard.set_byte_rows(!table.counts_clicks() && table.dim() > 0);
    *shard.mutable_weights() =
        tables.append(keys_and_rows(ShardView(model, source), table.dim(), shard.byte_rows()));
    model.release(source);
    between();
  }
  tables.finish();

  ExtentWriter tower(tower_file(staged));
  for (pb::SavedTensor& tensor : *manifest.mutable_tower()->mutable_tensors()) {
    const auto weights = model.read<char>(tensor.weights(), tensor.weights().bytes());
    *tensor.mutable_weights() = tower.append(bytes_of(weights));
    tensor.clear_state();
  }
  tower.finish();
  return manifest;
}

}  // namespace clickmill
