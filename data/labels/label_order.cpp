#include "data/labels/label_order.h"

#include <cmath>

#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"
#include "data/labels/leaks.h"
#include "proto/signature_facts.h"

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

bool LabelOrder::looks_uneven() const {
  constexpr size_t kParts = 8;
  constexpr double kDeviations = 6;
  std::vector<LabelCounts> parts;
  LabelCounts total{};
  for (const auto& [file, rows] : by_file_) {
    const uint64_t end = std::ranges::max(rows).first + 1;
    parts.resize(parts.size() + kParts);
    for (const auto& [position, clicked] : rows) {
      ++parts[parts.size() - kParts + kParts * position / end][clicked ? 1 : 0];
      ++total[clicked ? 1 : 0];
    }
  }
  const int rarer = total[1] < total[0] ? 1 : 0;
  return std::ranges::any_of(parts, [&](const LabelCounts& rows) {
    const double expected = (rows[0] + rows[1]) * total[rarer] / (total[0] + total[1]);
    return (rows[rarer] > 2 * expected || 2 * rows[rarer] < expected) &&
           std::abs(rows[rarer] - expected) > kDeviations * std::sqrt(expected + 1);
  });
}

void require_both_labels(const std::vector<pb::Layout>& files, const pb::ModelSignature& signature,
                         int task, double click_rate) {
  if (is_quantity(signature.tasks(task)) || (click_rate > 0 && click_rate < 1)) return;
  ChunkPlanner planner(files, {});
  RowParser parser(signature);
  Rows rows;
  while (const std::optional<pb::Chunk> chunk = planner.next()) {
    parser.parse(*chunk, rows);
    for (size_t row = 0; row < rows.size(); ++row) {
      if (rows.labels[row * signature.tasks_size() + task] == 1 - click_rate &&
          (rows.weights.empty() || rows.weights[row] > 0))
        return;
    }
  }
  throw bad_input(
      "{}{}: every training row's {} is {}, so there is nothing to learn", files[0].path(),
      files.size() > 1 ? " and the other files" : "",
      signature.tasks_size() == 1 ? "label" : quoted_text(signature.tasks(task).column()),
      click_rate);
}

}  // namespace clickmill
