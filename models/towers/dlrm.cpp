// DLRM (Naumov et al. 2019), with the dot interaction.

#include "models/towers.h"

namespace clickmill {
namespace {

// The embeddings of the non-numeric fields, concatenated. None if there are no such fields.
Var category_embeddings(const Features& x) {
  const auto dim = static_cast<int>(x.embeddings[2]);
  std::vector<int> columns;
  for (int f = 0; f < x.embeddings[1]; ++f) {
    if (f < x.signature.features_size() && x.signature.features(f).numeric()) continue;
    for (int i = 0; i < dim; ++i) columns.push_back(f * dim + i);
  }
  return columns.empty() ? Var() : index_select(flatten(x.embeddings), columns);
}

}  // namespace

// A small "bottom" MLP turns the plain numbers into one more vector. The top MLP reads that vector,
// and the dot products of all pairs of vectors.
Var dlrm(const Scope& net, const Features& x, const ModelSettings& settings) {
  if (x.numbers[1] == 0)
    return deep_logit(net, pair_dots(x.embeddings * *settings.scale), settings) + x.bias;
  const int64_t dim = x.embeddings[2];
  const Var hidden = relu(dense(net / "bottom" / 0, x.numbers, 4 * dim));
  const Var bottom = relu(dense(net / "bottom" / 1, hidden, dim));
  const Var categories = category_embeddings(x);
  if (!categories) return deep_logit(net, bottom, settings) + x.bias;
  const Var e = reshape(concat({bottom, categories * *settings.scale}), {bottom[0], -1, dim});
  return deep_logit(net, concat({bottom, pair_dots(e)}), settings) + x.bias;
}

}  // namespace clickmill
