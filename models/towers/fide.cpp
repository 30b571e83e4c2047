#include "models/towers.h"

namespace clickmill {
namespace {

// How much each field matters in each row, or Var() if attention is off.
Var importance_of(const Scope& net, const Var& e, const ModelSettings& settings) {
  if (!settings.attention) return {};
  // The weights start around 1, because from a plain ReLU's start near 0 no gradient would reach
  // the gate.
  const Var gated = gate(net / "gate", e, *settings.gate);
  return relu(1 + field_attention(net / "attention", gated, settings));
}

}  // namespace

// FIDE's hidden layers read the bilinear pairs of e, and the pairs of e weighted by each field's
// importance.
Var fide(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var e = x.embeddings * *settings.scale;
  const Var importance = importance_of(net, e, settings);
  const Var deep =
      deep_logit(net, bilinear(net / "bilinear", e, settings.bilinear, importance), settings);
  return deep + x.linear();
}

Var fide_shallow(const Scope& net, const Features& x, const ModelSettings& settings) {
  Vars es = {x.embeddings * *settings.scale};
  if (const Var importance = importance_of(net, es[0], settings))
    es.push_back(scale_fields(es[0], importance));
  const Var pairs = sum_of_pairs(es, pair_matrices(net / "bilinear", es[0], settings.bilinear));
  return pairs + x.linear();
}

}  // namespace clickmill
