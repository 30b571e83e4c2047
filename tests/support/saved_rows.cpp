#include "tests/support/saved_rows.h"

#include <map>

#include <fmt/format.h>

#include "data/kinds/kinds.h"
#include "store/manifest.h"
#include "store/shard_view.h"

namespace clickmill {

std::vector<uint32_t> steps_of_shop_rows(const Path& model, int64_t rows) {
  const Checkpoint saved(model, read_manifest(model));
  std::map<Key, uint32_t> updates;
  for (const pb::SavedShard& shard : saved.manifest().shards()) {
    const auto keys = ShardView(saved, shard).keys();
    const auto state = saved.read<uint32_t>(shard.state(), 3 * keys.size());
    for (size_t i = 0; i < keys.size(); ++i)
      updates.emplace_hint(updates.end(), keys[i], state[3 * i]);
  }
  const std::unique_ptr<Encoder> ids = encoder_of(saved.manifest().signature().features(0));
  std::vector<uint32_t> steps(rows);
  for (int64_t id = 0; id < rows; ++id)
    steps[id] = updates[ids->name_key(std::string_view(fmt::format("r{}", id)))];
  return steps;
}

}  // namespace clickmill
