#include "models/towers.h"

namespace clickmill {
namespace {

Var deep_and_cross(const Scope& net, const Features& x, const ModelSettings& settings,
                   bool matrix) {
  const Var x0 = x.flat() * *settings.scale;
  const Var crossed =
      cross_layers(net / "cross", x0, *settings.cross_layers, matrix, settings.cross_rank);
  if (settings.stacked) return deep_logit(net, crossed, settings) + x.bias;
  const Var cross = output(net / "cross_output", crossed) + x.bias;
  return cross + deep_logit(net, x0, settings);
}

}  // namespace

Var lr(const Scope& /*net*/, const Features& x, const ModelSettings& /*settings*/) {
  return x.linear();
}

// Rendle 2010.
Var fm(const Scope& net, const Features& x, const ModelSettings& /*settings*/) {
  return x.linear() + factorization_machine(net, x.embeddings);
}

Var dnn(const Scope& net, const Features& x, const ModelSettings& settings) {
  return deep_logit(net, x.flat() * *settings.scale, settings) + x.bias;
}

// Zhang, Du and Wang 2016: the layers read each field's linear weight beside its embedding.
Var fnn(const Scope& net, const Features& x, const ModelSettings& settings) {
  return deep_logit(net, concat({x.linear_weights, x.flat()}) * *settings.scale, settings) + x.bias;
}

// Cheng et al. 2016. The wide part uses the dataset's own columns; a feature cross must be given as
// another column.
Var wide_deep(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var wide = x.linear();
  return wide + deep_logit(net, x.flat() * *settings.scale, settings);
}

// The recommended model. An MLP alone is slow to find which pairs of fields matter, and a
// factorization machine's sum over all pairs is too noisy for a high rate.
Var gated_wide_deep(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var input = with_field_products(net / "field_gate", x.embeddings * *settings.scale);
  return deep_logit(net, input, settings) + x.linear();
}

// Zhou et al. 2018. Its histories have been pooled by attention; see Model::attends.
Var din(const Scope& net, const Features& x, const ModelSettings& settings) {
  return dnn(net, x, settings);
}

// Guo et al. 2017.
Var deepfm(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var shallow = fm(net, x, settings);
  return shallow + deep_logit(net, x.flat() * *settings.scale, settings);
}

// Lian et al. 2018.
Var xdeepfm(const Scope& net, const Features& x, const ModelSettings& settings) {
  Var rest = wide_deep(net, x, settings);
  if (settings.cross_layers == 0) return rest;
  const Var maps = compressed_interactions(net / "cin", x.embeddings * *settings.scale,
                                           *settings.cross_layers, *settings.cross_width);
  return rest + output(net / "cin_output", maps);
}

// Huang, Zhang and Zhang 2019. Unlike FIDE's, its two bilinears have weights of their own.
Var fibinet(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var e = x.embeddings * *settings.scale;
  const Var weighted = scale_fields(e, relu(field_attention(net / "attention", e, settings)));
  const Var pairs =
      concat({flatten(bilinear(net / "bilinear", e, settings.bilinear)),
              flatten(bilinear(net / "weighted_bilinear", weighted, settings.bilinear))});
  const Var deep = deep_logit(net, pairs, settings);
  return deep + x.linear();
}

// Wang et al. 2017.
Var dcn(const Scope& net, const Features& x, const ModelSettings& settings) {
  return deep_and_cross(net, x, settings, false);
}

// Wang et al. 2021.
Var dcnv2(const Scope& net, const Features& x, const ModelSettings& settings) {
  return deep_and_cross(net, x, settings, true);
}

}  // namespace clickmill
