#include "models/towers.h"

namespace clickmill {

Var fide(const Scope& net, const Features& x, const ModelSettings& settings) {
  // Products of the table's small vectors would otherwise drown in the biases.
  const Var e = 10 * x.vectors;
  // Around 1, because from a plain ReLU's start near 0 no gradient would reach the gate.
  const Var importance =
      relu(1 + field_attention(net / "attention", gate(net / "gate", e, settings.gate), 3));
  const Var pairs = bilinear(net / "bilinear", e, settings.bilinear, importance);
  const Var deep = output(net / "output", hgr(net / "deep", flatten(pairs), settings));
  return deep + x.linear();
}

}  // namespace clickmill
