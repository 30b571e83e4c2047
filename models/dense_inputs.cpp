#include "models/dense_inputs.h"

#include <cmath>

#include "models/layers.h"

namespace clickmill {
namespace {

// Adds learned functions of `numbers` [B, n], which are of order 1, to a field's embedding and
// linear weight. The factors make them as large as the other fields', and move about as fast.
void add_to_field(const Scope& net, int field, const Var& numbers, Features& x) {
  constexpr double kEmbeddingFactor = 0.1;
  const double linear_factor = 8 / std::sqrt(numbers[1]);
  const Var linear = matmul(numbers, net.param("linear", {numbers[1], 1}, Init::constant(0)));
  x.linear_weights =
      x.linear_weights + index_add(linear * linear_factor, {field}, x.linear_weights[1]);
  if (x.dim_of(field) == 0) return;
  const Var all = flatten(x.embeddings);
  const Var own = project(net, numbers, x.dim_of(field), 0.5) * kEmbeddingFactor;
  x.embeddings = reshape(all + index_add(own, x.columns_of({field}), all[1]), x.embeddings.shape());
}

}  // namespace

void add_vectors(const Scope& net, Features& x) {
  std::vector<int> plain;
  int first = 0;
  for (int f = 0; f < x.signature.features_size(); ++f) {
    const pb::Feature& feature = x.signature.features(f);
    const int count = number_count(x.signature, feature);
    if (is_vector(feature)) add_to_field(x.scope_of(net, f), f, slice(x.numbers, first, count), x);
    for (int i = 0; i < count && !is_vector(feature); ++i) plain.push_back(first + i);
    first += count;
  }
  if (std::ssize(plain) == first) return;
  x.numbers = plain.empty() ? x.numbers.builder().constant(0, {x.numbers[0], 0})
                            : index_select(x.numbers, plain);
}

void add_matches(const Scope& net, const Var& matches, Features& x) {
  const std::vector<HistoryLink> links = history_links(x.signature);
  if (links.empty()) return;
  // The linear weights in the shared rows say what a value is worth as a candidate, not as history.
  std::vector<int> others;
  for (int f = 0; f < x.linear_weights[1]; ++f) {
    if (std::ranges::count(links, f, &HistoryLink::list) == 0) others.push_back(f);
  }
  x.linear_weights = index_add(index_select(x.linear_weights, others), others, x.linear_weights[1]);
  for (int i = 0; i < std::ssize(links); ++i)
    add_to_field(x.scope_of(net, links[i].list), links[i].list,
                 slice(matches, int64_t{i} * kMatchNumbers, kMatchNumbers), x);
}

}  // namespace clickmill
