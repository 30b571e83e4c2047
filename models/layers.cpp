#include "models/layers.h"

#include <cmath>

namespace clickmill {
namespace {

Var dropout_in_training(const Scope& net, const Var& h, const ModelSettings& settings) {
  return net.training() ? dropout(h, *settings.dropout) : h;
}

// Batch norm with a learned scale and shift, if the settings ask for it; then ReLU and dropout.
Var activate(const Scope& net, Var h, const ModelSettings& settings) {
  if (*settings.batch_norm) {
    const Var z = batch_norm(net, h, h.builder().mask(), kHiddenVarianceFloor).z;
    const Var scaled = z * net.param("scale", {h[1]}, Init::constant(1));
    h = scaled + net.param("shift", {h[1]}, Init::constant(0));
  }
  return dropout_in_training(net, relu(h), settings);
}

Var mlp(const Scope& net, Var h, const ModelSettings& settings) {
  for (int layer = 0; layer < *settings.depth; ++layer)
    h = hidden_layer(net / layer, h, *settings.width, settings);
  return h;
}

Var hgr(const Scope& net, const Var& x, const ModelSettings& settings) {
  Var h = relu(dense(net / "input", x, *settings.width));
  for (int layer = 0; layer < *settings.depth; ++layer) {
    const Var t = relu(dense(net / layer / "hidden", h, *settings.width));
    const Var gated = t * sigmoid(project(net / layer / "gate", t, *settings.width));
    h = h + dropout_in_training(net, gated, settings);
  }
  return h;
}

}  // namespace

Var project(const Scope& net, const Var& x, int64_t units, double gain) {
  return matmul(x, net.param("weight", {x[-1], units}, Init::he(x[-1], gain)));
}

Var dense(const Scope& net, const Var& x, int64_t units, double gain) {
  const Var product = project(net, x, units, gain);
  return product + net.param("bias", {units}, Init::constant(0));
}

Var output(const Scope& net, const Var& h) { return project(net, h, net.labels(), 0.1); }

Var hidden_layer(const Scope& net, const Var& x, int64_t units, const ModelSettings& settings) {
  // Batch norm would cancel a bias.
  return activate(net, *settings.batch_norm ? project(net, x, units) : dense(net, x, units),
                  settings);
}

Var hidden_layers(const Scope& net, const Var& x, const ModelSettings& settings) {
  if (settings.deep == Deep::kNone) return x;
  return settings.deep == Deep::kHgr ? hgr(net, x, settings) : mlp(net, x, settings);
}

Var deep_logit(const Scope& net, const Var& x, const ModelSettings& settings) {
  return output(net / "output", hidden_layers(net / "deep", flatten(x), settings));
}

Var factorized_layers(const Scope& net, Var h, const ModelSettings& settings) {
  const int64_t half = (*settings.width + 1) / 2;
  for (int layer = 0; layer < *settings.depth; ++layer) {
    const Var both = dense(net / layer, h, 2 * half);
    const Var u = slice(both, 0, half);
    h = activate(net / layer, concat({u, u * slice(both, half, half)}), settings);
  }
  return h;
}

Var cross_layers(const Scope& net, const Var& x0, int layers, bool matrix, int rank) {
  Var x = x0;
  for (int layer = 0; layer < layers; ++layer) {
    if (matrix) {
      const Var reduced = rank > 0 ? project(net / layer / "reduce", x, rank, std::sqrt(0.5)) : x;
      x = x0 * dense(net / layer, reduced, x0[-1], 0.5) + x;
    } else {
      const Var crossed = x0 * project(net / layer, x, 1, 0.5) + x;
      x = crossed + (net / layer).param("bias", {x0[-1]}, Init::constant(0));
    }
  }
  return x;
}

Var Standardised::scale() const {
  constexpr double kEpsilon = 1e-5;
  return inverse_root(variance + kEpsilon);
}

Var Standardised::apply(const Var& x) const {
  const Var factor = scale();
  return (x - mean) * factor;
}

Standardised standardise(const Var& x, const Var& mask, double floor) {
  const Var share = reciprocal(sum(mask, 0));
  Standardised result{{}, sum(x * mask, 0) * share, {}};
  const Var centred = (x - result.mean) * mask;
  result.variance = sum(square(centred), 0) * share + floor;
  // The gradient uses only the result z, which halves the passes and keeps no other tensor.
  const Var scale = result.scale();
  const auto gradient = [=](const Var& dz, const Var& z) {
    const Var shifts = sum(dz * mask, 0);
    const Var drift = sum(z, 0);  // 0 but for rounding, which would leak into a bias before x.
    const Var slope = sum(dz * z, 0) * share;
    const Var shift = (shifts - drift * slope) * share;
    return Vars{(dz - shift - z * slope) * mask * scale};
  };
  // Padding rows are masked to 0. They do not count in the variance, so in a batch with one real
  // row they would otherwise blow up at every level.
  result.z = x.builder().with_gradient(centred * scale, {x}, gradient);
  return result;
}

Standardised batch_norm(const Scope& net, const Var& x, const Var& mask, double floor) {
  const Var mean = net.statistic("mean", {1, x[1]}, 0);
  Standardised running{{}, mean, net.statistic("variance", {1, x[1]}, 1)};
  if (!net.training()) {
    running.z = running.apply(x);
    return running;
  }
  Standardised batch = standardise(x, mask, floor);
  x.builder().track(running.mean, batch.mean);
  x.builder().track(running.variance, batch.variance);
  return batch;
}

}  // namespace clickmill
