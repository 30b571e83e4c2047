// Layers that act on the last axis of any tensor.
#pragma once

#include "compute/ops.h"
#include "models/model_settings.h"

namespace clickmill {

// x W, where W has He initialisation times `gain`.
Var project(const Scope& net, const Var& x, int64_t units, double gain = 1);
// x W + b.
Var dense(const Scope& net, const Var& x, int64_t units, double gain = 1);
// A logit for each label of each row. It starts small, so that the tower starts near the prior.
Var output(const Scope& net, const Var& h);

// One ReLU layer, with the batch norm and dropout that the settings ask for.
Var hidden_layer(const Scope& net, const Var& x, int64_t units, const ModelSettings& settings);

// The hidden layers that the settings name: `depth` ReLU layers of `width` units, or the gated
// residual network, which is a projection to `width` and then `depth` gated layers that add to it.
Var hidden_layers(const Scope& net, const Var& x, const ModelSettings& settings);
// hidden_layers() and output() on each row of x, flattened.
Var deep_logit(const Scope& net, const Var& x, const ModelSettings& settings);

// DCN's cross layers: x <- x0 (x w) + b + x. With `matrix`, DCN-V2's: x <- x0 * (x W + b) + x.
// With a `rank`, W is the product of two matrices of that rank.
Var cross_layers(const Scope& net, const Var& x0, int layers, bool matrix, int rank = 0);
// FinalNet's `depth` layers of `width` units. Each splits an affine into halves u and v, and
// activates [u, u * v].
Var factorized_layers(const Scope& net, Var h, const ModelSettings& settings);

struct Standardised {
  Var z;
  Var mean;
  Var variance;

  Var scale() const;
  // Standardises another tensor with the same mean and variance.
  Var apply(const Var& x) const;
};

// What a hidden layer adds to its variance, so that standardising it shrinks large values and never
// magnifies small ones. On rows that are nearly all alike it would otherwise magnify rounding, and
// the lag of the running mean, some 300 times in each layer.
inline constexpr double kHiddenVarianceFloor = 1;

// Standardises x with the mean and variance of the rows that `mask` [B, 1] keeps, after adding
// `floor` to the variance. The masked rows become 0.
Standardised standardise(const Var& x, const Var& mask, double floor);
// In training, this is standardise(), and it updates running statistics. Scoring uses the running
// statistics, so that a row's result does not depend on its batch.
Standardised batch_norm(const Scope& net, const Var& x, const Var& mask, double floor);

}  // namespace clickmill
