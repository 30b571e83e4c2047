#include "scheduler/train/pretrained.h"

#include "base/text/text.h"
#include "data/encode/embedding_file.h"

namespace clickmill {

std::vector<std::string> load_pretrained(const SettingValues& settings,
                                         const pb::ModelSignature& signature, Cluster& cluster) {
  constexpr int kFloatsAtOnce = 1 << 20;
  std::vector<std::string> lines;
  const SettingItems& items = settings.at("table.pretrained");
  for (size_t i = 0; i < items.size(); i += 2) {
    const pb::Feature& feature = feature_with_values(signature, items[i]);
    const pb::Table& table = signature.tables(static_cast<int>(feature.table()));
    pb::PresetRows rows;
    int64_t count = 0;
    const auto send = [&] {
      rows.set_table(feature.table());
      cluster.preset_rows(std::exchange(rows, {}));
    };
    read_embeddings(items[i + 1], feature, static_cast<int>(table.dim()),
                    [&](Key key, std::span<const float> embedding) {
                      rows.add_keys(key);
                      rows.mutable_embeddings()->Add(embedding.begin(), embedding.end());
                      ++count;
                      if (rows.embeddings_size() >= kFloatsAtOnce) send();
                    });
    send();
    lines.push_back(fmt::format("{} starts from {} of {}", feature.name(),
                                count_of(count, "embedding"), items[i + 1]));
  }
  return lines;
}

}  // namespace clickmill
