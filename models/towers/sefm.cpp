#include <cmath>

#include "models/towers.h"

namespace clickmill {
namespace {

// A softmax times its length, so that uniform attention gives weights of 1.
Var attention_weights(const Var& scores) {
  return softmax(scores) * static_cast<double>(scores[-1]);
}

Var bit_level(const Scope& net, const Var& e, const ModelSettings& settings) {
  const Var bits = flatten(e);
  const Var scores =
      dense(net / "scores", relu(dense(net / "hidden", bits, *settings.width)), bits[1]);
  const Var attended = reshape(bits * attention_weights(scores), e.shape());
  // Init's draws stay within sqrt(12) deviations of their mean.
  const double mean = 1 / static_cast<double>(e[2]);
  const auto start =
      settings.positive_bit ? std::optional(Init{mean, mean / std::sqrt(12)}) : std::nullopt;
  return sum_of_pairs({attended}, pair_matrices(net / "bilinear", e, settings.bilinear, start));
}

}  // namespace

Var sefm(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var e = x.embeddings * *settings.scale;
  const Var importance = settings.attention
                             ? attention_weights(field_attention(net / "attention", e, settings))
                             : Var();
  const Var deep =
      deep_logit(net, bilinear(net / "bilinear", e, settings.bilinear, importance), settings);
  const Var logit = deep + x.linear();
  return settings.bit ? logit + bit_level(net / "bit", x.embeddings, settings) : logit;
}

}  // namespace clickmill
