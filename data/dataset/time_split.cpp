#include "data/dataset/time_split.h"

#include <algorithm>

#include "base/random.h"
#include "data/cells/timestamp.h"
#include "data/dataset/block_reader.h"
#include "data/dataset/chunk_planner.h"
#include "data/kinds/kinds.h"

namespace clickmill {

std::optional<SplitSettings> split_by_time(const std::vector<DataFile>& files,
                                           const pb::ModelSignature& signature) {
  constexpr size_t kSampled = 10'000;
  const auto& features = signature.features();
  const auto feature = std::ranges::find(features, kWeekdayKind.name, &pb::Feature::kind);
  if (feature == features.end()) return std::nullopt;

  // A reservoir: every row is as likely to end up in it.
  std::vector<std::pair<Timestamp, std::string>> sample;
  Random random(1);
  bool complete = true;
  BlockReader reader;
  scan_dataset(
      bind_columns(files, signature, true), reader, [&](const pb::Layout& layout, Cells cells) {
        const Cell cell =
            cells[layout.feature_columns(static_cast<int>(feature - features.begin()))];
        const std::optional<Timestamp> time = parse_timestamp(cell);
        complete = complete && time;
        if (!time) return;
        if (sample.size() < kSampled) {
          sample.emplace_back(*time, cell.to_string());
        } else if (const uint64_t at = random.below(reader.rows_read() + 1); at < kSampled) {
          sample[at] = {*time, cell.to_string()};
        }
      });
  if (!complete || sample.empty()) return std::nullopt;
  std::ranges::sort(sample, [](const auto& a, const auto& b) { return a.first < b.first; });
  const auto& [from, text] = sample[sample.size() * 9 / 10];
  // Rows with the same time all go to validation, which must not take most of the log.
  if (!(sample[sample.size() / 2].first < from)) return std::nullopt;
  return SplitSettings{.column = feature->name(), .valid_from = text};
}

}  // namespace clickmill
