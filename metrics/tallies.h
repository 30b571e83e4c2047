// Accumulates the figures of a report: totals for each group of values, and the loss curve.
#pragma once

#include <algorithm>

#include "proto/model.pb.h"

namespace clickmill {

inline void add_to(pb::Tally& total, double rows, double clicks, double predictions) {
  total.set_rows(total.rows() + rows);
  total.set_clicks(total.clicks() + clicks);
  total.set_predictions(total.predictions() + predictions);
}

inline void add_to(pb::Tally& total, const pb::Tally& part) {
  add_to(total, part.rows(), part.clicks(), part.predictions());
}

using CountsByColumn = google::protobuf::RepeatedPtrField<pb::ColumnCounts>;

inline void add_to(pb::ColumnCounts& total, double rows, double missing, double unseen) {
  total.set_rows(total.rows() + rows);
  total.set_missing(total.missing() + missing);
  total.set_unseen(total.unseen() + unseen);
}

// Both must have the same columns, unless `total` is still empty.
void add_to(CountsByColumn& total, const CountsByColumn& part);
void scale(CountsByColumn& counts, double factor);

// Picks a share of some things as they come, evenly spaced, and the first among them.
class EveryFew {
 public:
  explicit EveryFew(double share) : share_(std::min(1.0, share)) {}

  bool take() {
    const bool taken = due_ >= 1;
    due_ += share_ - (taken ? 1 : 0);
    return taken;
  }

 private:
  double share_;
  double due_ = 1;
};

// Both profiles must have the same groups, unless `total` is still empty.
void add_to(pb::Profile& total, const pb::Profile& part);

// The curve keeps a bounded number of segments, by merging neighbours in pairs.
void add_to(pb::LossCurve& curve, uint64_t rows, double loss);

}  // namespace clickmill
