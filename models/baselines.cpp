#include "models/towers.h"

namespace clickmill {

Var lr(const Scope& /*net*/, const Features& x, const ModelSettings& /*settings*/) {
  return x.linear();
}

// Rendle 2010.
Var fm(const Scope& /*net*/, const Features& x, const ModelSettings& /*settings*/) {
  return x.linear() + factorization_machine(x.vectors);
}

// Guo et al. 2017.
Var deepfm(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var shallow = fm(net, x, settings);
  return shallow + output(net / "output", mlp(net / "deep", flatten(x.vectors), settings));
}

}  // namespace clickmill
