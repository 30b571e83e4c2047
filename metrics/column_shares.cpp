#include "metrics/column_shares.h"

#include <cmath>

#include <fmt/format.h>

namespace clickmill {
namespace {

ColumnShares::Shares shares_of(const pb::ColumnCounts& counts) {
  const double rows = std::max(1.0, counts.rows());
  return {counts.unseen() / rows, counts.missing() / rows};
}

std::string share_text(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace

bool ColumnShares::changed() const {
  constexpr double kLeastChange = 0.05;
  const Shares before = training.value_or(Shares{0, scored.missing});
  return scored.unseen - before.unseen >= kLeastChange ||
         std::abs(scored.missing - before.missing) >= kLeastChange;
}

std::vector<ColumnShares> column_shares(const CountsByColumn& scored,
                                        const CountsByColumn& training) {
  std::vector<ColumnShares> columns;
  columns.reserve(scored.size());
  for (int i = 0; i < scored.size(); ++i) {
    columns.push_back({scored[i].column(), shares_of(scored[i]),
                       i < training.size() ? std::optional(shares_of(training[i])) : std::nullopt});
  }
  return columns;
}

std::vector<std::vector<std::string>> shares_table(const std::vector<ColumnShares>& columns) {
  std::vector<std::vector<std::string>> table = {
      {"column", "unseen", "in training", "missing", "in training"}};
  for (const auto& [column, scored, training] : columns) {
    table.push_back({column, share_text(scored.unseen),
                     training ? share_text(training->unseen) : "", share_text(scored.missing),
                     training ? share_text(training->missing) : ""});
  }
  return table;
}

std::string describe(const ColumnShares& column) {
  const auto& [name, scored, training] = column;
  return fmt::format("{}: {} unseen and {} missing{}", name, share_text(scored.unseen),
                     share_text(scored.missing),
                     training ? fmt::format("; in training {} and {}", share_text(training->unseen),
                                            share_text(training->missing))
                              : "");
}

}  // namespace clickmill
