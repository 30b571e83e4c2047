#include "models/towers.h"

namespace clickmill {
namespace {

// The pairs of e, and those of e weighed by each field's importance in this row.
Var weighed_pairs(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var e = x.vectors * *settings.scale;
  Var importance;
  if (settings.attention) {
    // Around 1, because from a plain ReLU's start near 0 no gradient would reach the gate.
    importance = relu(
        1 + field_attention(net / "attention", gate(net / "gate", e, *settings.gate), settings));
  }
  return bilinear(net / "bilinear", e, settings.bilinear, importance);
}

}  // namespace

Var fide(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var deep = deep_logit(net, weighed_pairs(net, x, settings), settings);
  return deep + x.linear();
}

Var fide_shallow(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var pairs = sum_each_row(weighed_pairs(net, x, settings));
  return pairs + x.linear();
}

}  // namespace clickmill
