// Accumulates the figures of a report: totals for each group of values, and the loss curve.
#pragma once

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

// Both profiles must have the same groups, unless `total` is still empty.
void add_to(pb::Profile& total, const pb::Profile& part);

// The curve keeps a bounded number of segments, by merging neighbours in pairs.
void add_to(pb::LossCurve& curve, uint64_t rows, double loss);

}  // namespace clickmill
