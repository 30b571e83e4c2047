// The parts that towers are made of. B is the batch's rows, F its fields, k the length of a vector.
#pragma once

#include "compute/ops.h"
#include "models/model_settings.h"

namespace clickmill {

// A batch, as a tower sees it.
struct Features {
  Var vectors;  // [B, F, k]
  Var weights;  // [B, F], the first-order weights
  Var bias;     // [1], which starts at the log-odds of a click

  Var linear() const { return sum(weights, 1) + bias; }
};

// x W, with He weights.
Var project(const Scope& net, const Var& x, int64_t units);
// x W + b.
Var dense(const Scope& net, const Var& x, int64_t units);
// One logit for each row. It starts small, so that the tower starts near the prior.
Var output(const Scope& net, const Var& h);

// `depth` ReLU layers of `width` units.
Var mlp(const Scope& net, Var h, const ModelSettings& settings);
// The gated residual network: a projection to `width`, then `depth` gated layers that add to it.
Var hgr(const Scope& net, const Var& x, const ModelSettings& settings);

// The sum of the dot products of all pairs of fields, in linear time. [B, F, k] -> [B, 1]
Var factorization_machine(const Var& e);
// e_i * sigmoid(e_i W_i)
Var gate(const Scope& net, const Var& e, Gate kind);
// Squeeze and excitation, before its last activation. [B, F, k] -> [B, F]
Var field_attention(const Scope& net, const Var& e, int reduction);
// See pair_bilinear().
Var bilinear(const Scope& net, const Var& e, BilinearKind kind, const Var& scales = {});

}  // namespace clickmill
