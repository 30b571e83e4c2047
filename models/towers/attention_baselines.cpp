#include <cmath>

#include "models/towers.h"

namespace clickmill {
namespace {

Var attend_with_residual(const Scope& net, const Var& e, const ModelSettings& settings,
                         double sharpness) {
  const Var mixed =
      self_attention(net / "attention", e, settings.heads, *settings.cross_width, sharpness);
  return relu(mixed + project(net / "residual", e, mixed[-1], 0.7));
}

Var prelu(const Scope& net, const Var& x) {
  const Var positive = relu(x);
  return positive + net.param("slope", {1}, Init::constant(0.25)) * (x - positive);
}

// FRNet's information extraction unit is the product of row_context() and relations(): the row's
// context, and self-attention over its fields.
Var row_context(const Scope& net, const Var& e, const ModelSettings& settings) {
  Var context = flatten(e);
  for (int layer = 0; layer <= *settings.depth; ++layer) {
    const Scope own = net / "context" / layer;
    context = prelu(own, dense(own, context, layer < *settings.depth ? *settings.width : e[2]));
    if (net.training() && layer < *settings.depth) context = dropout(context, *settings.dropout);
  }
  return reshape(context, {e[0], 1, e[2]});
}

Var relations(const Scope& net, const Var& e, const ModelSettings& settings) {
  const Var mixed = self_attention(net / "attention", e, 1, *settings.cross_width);
  return project(net / "relations", mixed, e[2], 0.7);
}

}  // namespace

// Song et al. 2019.
Var autoint(const Scope& net, const Features& x, const ModelSettings& settings) {
  Var e = x.embeddings * *settings.scale;
  for (int layer = 0; layer < *settings.cross_layers; ++layer) {
    e = attend_with_residual(net / layer, e, settings, 1);
  }
  return output(net / "output", flatten(e)) + x.bias;
}

// Lu et al. 2020: a factorization machine whose fields are weighed anew for each row. Our reading:
// the factors are 1 plus the two networks' sum, so that it starts as the plain machine.
Var difm(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var e = x.embeddings * *settings.scale;
  const Var by_vector =
      attend_with_residual(net, e, settings, 1 / std::sqrt(*settings.cross_width));
  const Var vector_factors = project(net / "vector_factors", flatten(by_vector), e[1], 0.1);
  const Var by_bit = hidden_layers(net / "deep", flatten(e), settings);
  const Var factors = 1 + vector_factors + project(net / "bit_factors", by_bit, e[1], 0.1);
  const Var linear = sum(x.linear_weights * factors, 1) + x.bias;
  return linear + factorization_machine(net, scale_fields(x.embeddings, factors));
}

// Wang et al. 2022, on a factorization machine: a gate chooses, element by element, between an
// embedding and its complement.
Var frnet(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var e = x.embeddings * *settings.scale;
  // The large products come first, so that all the work within a row fuses with its gradient.
  const Var scales = row_context(net / "complement", e, settings) * (1 / *settings.scale);
  const Var choices = row_context(net / "selection", e, settings);
  const Var complement = relations(net / "complement", e, settings) * scales;
  const Var kept = sigmoid(relations(net / "selection", e, settings) * choices);
  const Var pairs = factorization_machine(net, complement + kept * (x.embeddings - complement));
  return pairs + x.linear();
}

}  // namespace clickmill
