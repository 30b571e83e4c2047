#include "data/schema/label_order.h"

#include "data/dataset/chunk_planner.h"
#include "data/schema/leaks.h"

namespace clickmill {

bool LabelOrder::looks_sorted() const {
  constexpr double kLeastExpected = 50;
  std::array<LabelCounts, 4> quarters{};
  LabelCounts total{};
  for (const auto& [file, rows] : by_file_) {
    const uint64_t end = std::ranges::max(rows).first + 1;
    for (const auto& [position, clicked] : rows) {
      ++quarters[quarters.size() * position / end][clicked ? 1 : 0];
      ++total[clicked ? 1 : 0];
    }
  }
  return std::ranges::any_of(
      std::array{quarters.front(), quarters.back()}, [&](const LabelCounts& rows) {
        const int lacking = rows[0] == 0 ? 0 : 1;
        return rows[lacking] == 0 &&
               rows[1 - lacking] * total[lacking] / (total[0] + total[1]) >= kLeastExpected;
      });
}

bool has_label(std::vector<pb::Layout> files, float label) {
  ChunkPlanner planner(std::move(files), {});
  BlockReader reader;
  bool found = false;
  for (std::optional<pb::Chunk> chunk; !found && (chunk = planner.next());) {
    reader.read(*chunk, [&](const pb::Layout& layout, Cells cells) {
      found = found || (label_of(cells, layout) == label && weight_of(cells, layout) > 0);
    });
  }
  return found;
}

}  // namespace clickmill
