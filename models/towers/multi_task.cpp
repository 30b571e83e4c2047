// Towers that are made for several labels. Each ends in a small network for each label.

#include "models/layers.h"
#include "models/towers.h"

namespace clickmill {
namespace {

// Experts are tensors [B, width]. Each of `count` gates reads `x`, and mixes them. -> [B, count,
// width]
Var mix_experts(const Scope& net, const Var& x, const Vars& experts, int64_t count) {
  const int64_t rows = x[0];
  constexpr double kGentleness = 0.1;  // A gate that moves fast settles on one expert.
  const Var gates = dense(net, x, count * std::ssize(experts), 0.1) * kGentleness;
  return row_matmul(softmax(reshape(gates, {rows, count, -1})),
                    reshape(concat(experts), {rows, std::ssize(experts), -1}));
}

// `count` hidden layers that all read `x`, as one product.
Vars layers_side_by_side(const Scope& net, const Var& x, int64_t count,
                         const ModelSettings& settings) {
  const int64_t width = *settings.width;
  const Var all = hidden_layer(net, x, count * width, settings);
  Vars layers;
  for (int64_t i = 0; i < count; ++i) layers.push_back(slice(all, i * width, width));
  return layers;
}

// h [B, T, width] -> [B, T]
Var label_towers(const Scope& net, const Var& h) {
  const int64_t units = (h[2] + 1) / 2;
  const Var product = field_matmul(h, net.param("weight", {h[1], h[2], units}, Init::he(h[2])));
  const Var hidden = relu(product + net.param("bias", {h[1], units}, Init::constant(0)));
  return flatten(field_matmul(hidden, net.param("output", {h[1], units, 1}, Init::he(units, 0.1))));
}

Vars joined(Vars first, const Vars& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

// MMoE (Ma et al. 2018): all labels share the experts, and each has a gate that mixes them.
Var mmoe(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var input = x.flat() * *settings.scale;
  Vars experts = layers_side_by_side(net / "experts" / 0, input, *settings.experts, settings);
  for (int layer = 1; layer < *settings.depth; ++layer) {
    for (int i = 0; i < *settings.experts; ++i)
      experts[i] = hidden_layer(net / "experts" / layer / i, experts[i], *settings.width, settings);
  }
  return label_towers(net / "towers", mix_experts(net / "gates", input, experts, net.labels())) +
         x.bias;
}

// PLE (Tang et al. 2020). At each level, a label mixes its own experts with the shared ones, and
// the shared stream mixes them all.
Var ple(const Scope& net, const Features& x, const ModelSettings& settings) {
  Var shared_stream = x.flat() * *settings.scale;
  Vars streams(net.labels(), shared_stream);
  for (int level = 0; level < *settings.depth; ++level) {
    const Vars shared =
        layers_side_by_side(net / level / "shared", shared_stream, *settings.experts, settings);
    Vars all;
    for (int t = 0; t < net.labels(); ++t) {
      const Vars own =
          layers_side_by_side(net / level / t, streams[t], *settings.experts, settings);
      streams[t] =
          flatten(mix_experts(net / level / t / "gate", streams[t], joined(own, shared), 1));
      all = joined(all, own);
    }
    if (level + 1 < *settings.depth)
      shared_stream =
          flatten(mix_experts(net / level / "gate", shared_stream, joined(all, shared), 1));
  }
  return label_towers(net / "towers",
                      reshape(concat(streams), {shared_stream[0], net.labels(), -1})) +
         x.bias;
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
