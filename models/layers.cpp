#include "models/layers.h"

namespace clickmill {
namespace {

Var dropout_in_training(const Scope& net, const Var& h, const ModelSettings& settings) {
  return net.training() ? dropout(h, *settings.dropout) : h;
}

Var mlp(const Scope& net, Var h, const ModelSettings& settings) {
  for (int layer = 0; layer < *settings.depth; ++layer) {
    h = dropout_in_training(net, relu(dense(net / layer, h, *settings.width)), settings);
  }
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

Var output(const Scope& net, const Var& h) { return project(net, h, 1, 0.1); }

Var hidden_layers(const Scope& net, const Var& x, const ModelSettings& settings) {
  if (settings.deep == Deep::kNone) return x;
  return settings.deep == Deep::kHgr ? hgr(net, x, settings) : mlp(net, x, settings);
}

Var deep_logit(const Scope& net, const Var& x, const ModelSettings& settings) {
  return output(net / "output", hidden_layers(net / "deep", flatten(x), settings));
}

Var cross_layers(const Scope& net, const Var& x0, int layers, bool matrix) {
  Var x = x0;
  for (int layer = 0; layer < layers; ++layer) {
    if (matrix) {
      x = x0 * dense(net / layer, x, x0[-1], 0.5) + x;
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

Standardised standardise(const Var& x, const Var& mask) {
  const Var share = reciprocal(sum(mask, 0));
  Standardised result{{}, sum(x * mask, 0) * share, {}};
  const Var centred = (x - result.mean) * mask;
  result.variance = sum(square(centred), 0) * share;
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

Standardised batch_norm(const Scope& net, const Var& x, const Var& mask) {
  const Var mean = net.statistic("mean", {1, x[1]}, 0);
  Standardised running{{}, mean, net.statistic("variance", {1, x[1]}, 1)};
  if (!net.training()) {
    running.z = running.apply(x);
    return running;
  }
  Standardised batch = standardise(x, mask);
  x.builder().track(running.mean, batch.mean);
  x.builder().track(running.variance, batch.variance);
  return batch;
}

}  // namespace clickmill
