// Feature-interaction blocks. They act on the field embeddings e [B, F, k].
#pragma once

#include "models/layers.h"

namespace clickmill {

// The sum of the dot products of all pairs of fields, in linear time. With several labels, each
// weighs the k dimensions in its own way. -> [B, T]
Var factorization_machine(const Scope& net, const Var& e);
// The dot product of each pair of fields i < j. -> [B, P]
Var pair_dots(const Var& e);
// e_i * sigmoid(e_i W_i)
Var gate(const Scope& net, const Var& e, Gate kind);
// FinalNet's field gate: e, and then each e_i times a learned mix of all the fields, which starts
// at 1.
// -> [B, 2 F k]
Var with_field_products(const Scope& net, const Var& e);
// Squeeze and excitation, before its last activation. -> [B, F]
Var field_attention(const Scope& net, const Var& e, const ModelSettings& settings);
// s_i e_i, for s [B, F].
Var scale_fields(const Var& e, const Var& s);
// Declares the w of pair_bilinear(). The matrices start as `init`, or by default at a scale that
// keeps the variance.
Var pair_matrices(const Scope& net, const Var& e, BilinearKind kind,
                  std::optional<Init> init = std::nullopt);
// pair_bilinear() with matrices of its own.
Var bilinear(const Scope& net, const Var& e, BilinearKind kind, const Var& scales = {});
// The sum of all elements of pair_bilinear(e, w), added up over each e in `es`. -> [B, 1]
Var sum_of_pairs(const Vars& es, const Var& w);
// Multi-head self-attention over the fields. The query-key products are multiplied by `sharpness`
// before the softmax. -> [B, F, heads * width]
Var self_attention(const Scope& net, const Var& e, int heads, int width, double sharpness = 1);
// xDeepFM's compressed interaction network: each layer's maps, summed over k. -> [B, layers * maps]
Var compressed_interactions(const Scope& net, const Var& e, int layers, int maps);

}  // namespace clickmill
