// Two towers that each have two streams of plain layers.

#include <cmath>
#include <numeric>

#include "models/towers.h"

namespace clickmill {

// FinalMLP (Mao et al. 2023), with no context fields, so each stream's gate is a learned vector.
// The streams meet in a bilinear form, which is cut into heads to keep it small.
Var finalmlp(const Scope& net, const Features& x, const ModelSettings& settings) {
  constexpr int kMostHeads = 16;
  const Var e = x.flat() * *settings.scale;
  const auto stream = [&](const Scope& own) {
    const Var gate = 2 * sigmoid(own.param("gate", {e[1]}, Init::constant(0)));
    return hidden_layers(own, e * gate, settings);
  };
  const Var first = stream(net / "first");
  const Var second = stream(net / "second");
  const int64_t heads = std::gcd(first[1], kMostHeads);
  const int64_t each = first[1] / heads;
  const Var matrices = net.param("bilinear", {heads, each, each}, Init::he(first[1] * each, 0.1));
  const Var mixed = flatten(field_matmul(reshape(first, {-1, heads, each}), matrices));
  const Var alone = output(net / "output", concat({first, second}));
  return alone + sum(mixed * second, 1) + x.bias;
}

// FinalNet (Zhu et al. 2023), with two blocks. The first also sees products of fields. Each block
// is taught to agree with the mean of the two.
Var finalnet(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var e = x.embeddings * *settings.scale;
  const auto block = [&](const Scope& own, const Var& input) {
    return output(own / "output", factorized_layers(own, input, settings)) + x.bias;
  };
  const Var first = block(net / "first", with_field_products(net / "gate", e));
  const Var second = block(net / "second", flatten(e));
  Var logit = 0.5 * (first + second);
  if (!net.training()) return logit;
  // The gradient of this is that of a logloss against the mean's probability, and its value is 0.
  for (const Var& own : {first, second}) {
    const Var slope = stop_gradient(sigmoid(own) - sigmoid(logit));
    logit.builder().add_loss(sum_each_row(slope * (own - stop_gradient(own))));
  }
  return logit;
}

}  // namespace clickmill
