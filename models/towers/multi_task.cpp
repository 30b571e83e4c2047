// Towers that are made for several labels. Each ends in a small network for each label.

#include "models/layers.h"
#include "models/towers.h"

namespace clickmill {
namespace {

// `experts` is [B, n * width], and each of `count` gates mixes those n. The gates read `x`.
// -> [B, count * width]
Var mix_experts(const Scope& net, const Var& x, const Var& experts, int64_t count,
                const ModelSettings& settings) {
  constexpr double kGentleness = 0.1;  // A gate that moves fast settles on one expert.
  const Var each = reshape(experts, {x[0], -1, *settings.width});
  const Var gates = dense(net, x, count * each[1], 0.1) * kGentleness;
  return flatten(row_matmul(softmax(reshape(gates, {x[0], count, -1})), each));
}

// Several experts' layers that all read `x`, as one product.
Var expert_layers(const Scope& net, const Var& x, const ModelSettings& settings) {
  return hidden_layer(net, x, int64_t{*settings.experts} * *settings.width, settings);
}

// h [B, T * width] -> [B, T]
Var label_towers(const Scope& net, const Var& h) {
  const int64_t width = h[1] / net.labels();
  Vars logits;
  for (int t = 0; t < net.labels(); ++t) {
    const Var hidden = relu(dense(net / t, slice(h, t * width, width), (width + 1) / 2));
    logits.push_back(project(net / t / "output", hidden, 1, 0.1));
  }
  return concat(logits);
}

}  // namespace

// MMoE (Ma et al. 2018): all labels share the experts, and each has a gate that mixes them.
Var mmoe(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var input = x.flat() * *settings.scale;
  const int64_t width = *settings.width;
  Var experts = expert_layers(net / "experts" / 0, input, settings);
  for (int layer = 1; layer < *settings.depth; ++layer) {
    Vars next;
    for (int i = 0; i < *settings.experts; ++i)
      next.push_back(hidden_layer(net / "experts" / layer / i, slice(experts, i * width, width),
                                  width, settings));
    experts = concat(next);
  }
  const Var mixed = mix_experts(net / "gates", input, experts, net.labels(), settings);
  return label_towers(net / "towers", mixed) + x.bias;
}

// PLE (Tang et al. 2020). At each level, a label mixes its own experts with the shared ones, and
// the shared stream mixes them all.
Var ple(const Scope& net, const Features& x, const ModelSettings& settings) {
  Var shared_stream = x.flat() * *settings.scale;
  Vars streams(net.labels(), shared_stream);
  for (int level = 0; level < *settings.depth; ++level) {
    const Scope own = net / level;
    const Var shared = expert_layers(own / "shared", shared_stream, settings);
    Vars all;
    for (int t = 0; t < net.labels(); ++t) {
      all.push_back(expert_layers(own / t, streams[t], settings));
      streams[t] = mix_experts(own / t / "gate", streams[t], concat({all[t], shared}), 1, settings);
    }
    all.push_back(shared);
    if (level + 1 < *settings.depth)
      shared_stream = mix_experts(own / "gate", shared_stream, concat(all), 1, settings);
  }
  return label_towers(net / "towers", concat(streams)) + x.bias;
}

// ESMM (Ma et al. 2018). Each label has a network for its chance given the label before, and its
// own chance is the product of those so far. So every network trains on all rows.
Var esmm(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var input = x.flat() * *settings.scale;
  Vars logits;
  for (int t = 0; t < net.labels(); ++t) {
    const Var hidden = hidden_layers(net / t / "deep", input, settings);
    const Var b = project(net / t / "output", hidden, 1, 0.1) + slice(x.bias, t, 1);
    // The logit of sigmoid(a) sigmoid(b), where a is the logit before.
    logits.push_back(t == 0 ? b : logits.back() - softplus(softplus(logits.back()) - b));
  }
  return concat(logits);
}

}  // namespace clickmill
