#include "data/labels/leaks.h"

#include <algorithm>

namespace clickmill {
namespace {

double rows_in(const LabelCounts& counts) { return counts[0] + counts[1]; }

// Whether the rows have `label` all but always, and are too many for that to be chance.
bool is_sure_of(int label, const LabelCounts& rows, const LabelCounts& total) {
  constexpr double kLeastExpected = 15;  // The chance of then seeing none is one in three million.
  constexpr double kMostLeft = 0.02;
  const double expected = rows_in(rows) * total[1 - label] / rows_in(total);
  return expected >= kLeastExpected && rows[1 - label] <= kMostLeft * expected;
}

// Many honest columns rule a rare label out for some rows, as a child's age does a high income.
// So being sure of a far commoner label counts only if it covers most of that label's rows.
bool has_sure_values(const std::vector<LabelCounts>& values, const LabelCounts& total) {
  constexpr size_t kFewValues = 256;  // Among many items, some are always clicked.
  if (values.size() > kFewValues) return false;
  for (const int label : {0, 1}) {
    double told = 0;
    for (const LabelCounts& rows : values) told += is_sure_of(label, rows, total) ? rows[label] : 0;
    if (told > (total[label] <= 3 * total[1 - label] ? 0.2 : 0.75) * total[label]) return true;
  }
  return false;
}

// As a conversion or its revenue: nothing in most rows, and in any other a click.
bool follows_clicks(const std::vector<LabelCounts>& values, const LabelCounts& total) {
  const LabelCounts usual = std::ranges::max(values, {}, rows_in);
  return 2 * rows_in(usual) > rows_in(total) &&
         is_sure_of(1, {total[0] - usual[0], total[1] - usual[1]}, total);
}

// Of a model of this column alone. Values that are too rare to have a rate of their own share one.
double auc_alone(std::vector<LabelCounts> values, const LabelCounts& total) {
  constexpr double kLeastExpected = 10;
  const double least_rows = kLeastExpected * rows_in(total) / std::min(total[0], total[1]);
  LabelCounts rare{};
  std::erase_if(values, [&](const LabelCounts& rows) {
    if (rows_in(rows) >= least_rows) return false;
    rare = {rare[0] + rows[0], rare[1] + rows[1]};
    return true;
  });
  if (rows_in(rare) > 0) values.push_back(rare);
  std::ranges::sort(values, {}, [](const LabelCounts& rows) { return rows[1] / rows_in(rows); });
  LabelCounts below{};
  double ordered_pairs = 0;
  for (const LabelCounts& rows : values) {
    ordered_pairs += rows[1] * (below[0] + rows[0] / 2);
    below = {below[0] + rows[0], below[1] + rows[1]};
  }
  return ordered_pairs / below[0] / below[1];
}

}  // namespace

bool gives_label_away(std::vector<LabelCounts> values, const LabelCounts& total) {
  constexpr double kHighestHonestAuc = 0.95;
  if (values.empty() || total[0] == 0 || total[1] == 0) return false;
  return has_sure_values(values, total) || follows_clicks(values, total) ||
         auc_alone(std::move(values), total) > kHighestHonestAuc;
}

}  // namespace clickmill
