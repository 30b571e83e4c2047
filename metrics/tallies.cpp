#include "metrics/tallies.h"

#include <algorithm>
#include <utility>

namespace clickmill {
namespace {

void append_stretch(pb::LossCurve& curve, uint64_t rows, double loss) {
  if (curve.rows().empty() || *curve.rows().rbegin() >= curve.least_rows()) {
    curve.add_rows(0);
    curve.add_losses(0);
  }
  *curve.mutable_rows()->rbegin() += rows;
  *curve.mutable_losses()->rbegin() += loss;
}

}  // namespace

void add_to(CountsByColumn& total, const CountsByColumn& part) {
  if (total.empty()) return total.CopyFrom(part);
  for (int i = 0; i < part.size(); ++i)
    add_to(total[i], part[i].rows(), part[i].missing(), part[i].unseen());
}

void scale(CountsByColumn& counts, double factor) {
  for (pb::ColumnCounts& own : counts) {
    own.set_rows(factor * own.rows());
    own.set_missing(factor * own.missing());
    own.set_unseen(factor * own.unseen());
  }
}

void add_to(pb::Profile& total, const pb::Profile& part) {
  if (total.features().empty()) return total.CopyFrom(part);
  total.set_rows(total.rows() + part.rows());
  for (int f = 0; f < part.features_size(); ++f) {
    pb::FeatureProfile& field = *total.mutable_features(f);
    for (int g = 0; g < field.groups_size(); ++g)
      add_to(*field.mutable_groups(g)->mutable_tally(), part.features(f).groups(g).tally());
  }
}

void add_to(pb::LossCurve& curve, uint64_t rows, double loss) {
  constexpr int kMostStretches = 120;
  constexpr uint64_t kFewestRows = 1000;  // The loss of fewer is mostly noise.
  if (rows == 0) return;
  curve.set_least_rows(std::max(curve.least_rows(), kFewestRows));
  append_stretch(curve, rows, loss);
  while (curve.rows_size() > kMostStretches) {
    const pb::LossCurve finer = std::exchange(curve, {});
    curve.set_least_rows(2 * finer.least_rows());
    for (int i = 0; i < finer.rows_size(); ++i)
      append_stretch(curve, finer.rows(i), finer.losses(i));
  }
}

}  // namespace clickmill
