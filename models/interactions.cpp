#include "models/interactions.h"

#include <algorithm>

#include "base/error.h"

namespace clickmill {
namespace {

void require_pairs(const Var& e) {
  if (e[1] < 2) throw bad_input("this model multiplies pairs of fields, so it needs two or more");
}

}  // namespace

Var factorization_machine(const Scope& net, const Var& e) {
  if (net.labels() > 1) {
    const Var by_dimension = flatten(square(sum(e, 1)) - sum(square(e), 1));
    return matmul(by_dimension, net.param("pair_weights", {e[2], net.labels()}, {0, 0.5}));
  }
  const Var with_self_pairs = sum_each_row(square(sum(e, 1)));
  return 0.5 * (with_self_pairs - sum_each_row(square(e)));
}

Var pair_dots(const Var& e) {
  require_pairs(e);
  const auto fields = static_cast<int>(e[1]);
  std::vector<int> above_diagonal;
  for (int i = 0; i < fields; ++i) {
    for (int j = i + 1; j < fields; ++j) above_diagonal.push_back(i * fields + j);
  }
  return index_select(flatten(inner_products(e, e)), above_diagonal);
}

Var gate(const Scope& net, const Var& e, Gate kind) {
  if (kind == Gate::kNone) return e;
  const Shape shape = {e[1], e[2], kind == Gate::kVector ? e[2] : 1};
  return e * sigmoid(field_matmul(e, net.param("weight", shape, Init::lecun(e[2]))));
}

Var with_field_products(const Scope& net, const Var& e) {
  const Var mixed = matmul(transpose(e), net.param("weight", {e[1], e[1]}, Init::constant(0)));
  const Var gate = transpose(mixed + net.param("bias", {e[1]}, Init::constant(1)));
  return concat({flatten(e), flatten(e * gate)});
}

Var field_attention(const Scope& net, const Var& e, const ModelSettings& settings) {
  const Var squeezed = flatten(settings.squeeze == Squeeze::kMax ? max(e, 2) : mean(e, 2));
  const int64_t units = std::max<int64_t>(1, e[1] / *settings.reduction);
  return project(net / "excite", relu(project(net / "squeeze", squeezed, units)), e[1]);
}

Var scale_fields(const Var& e, const Var& s) { return e * reshape(s, {e[0], e[1], 1}); }

Var pair_matrices(const Scope& net, const Var& e, BilinearKind kind, std::optional<Init> init) {
  const auto fields = static_cast<int>(e[1]);
  const auto k = static_cast<int>(e[2]);
  require_pairs(e);
  const auto matrices = [&](int64_t count) {
    return net.param("weight", {k, count * k}, init.value_or(Init::lecun(k)));
  };
  if (kind == BilinearKind::kPair) return matrices(pair_count(fields));

  // Shared matrices are repeated, so that one op serves all three kinds.
  const bool each = kind == BilinearKind::kEach;
  std::vector<int> columns;
  for (int i = 0; i < fields; ++i) {
    for (int column = 0; column < (fields - 1 - i) * k; ++column) {
      columns.push_back((each ? i * k : 0) + column % k);
    }
  }
  return index_select(matrices(each ? fields - 1 : 1), columns);
}

Var bilinear(const Scope& net, const Var& e, BilinearKind kind, const Var& scales) {
  return pair_bilinear(e, pair_matrices(net, e, kind), scales);
}

// The sum is x M x', where x is a row's embeddings end to end, and M has W_ij as its block (i, j).
// That is one large product, and no pair is ever stored.
Var sum_of_pairs(const Vars& es, const Var& w) {
  const auto k = static_cast<int>(es[0][2]);
  const auto width = static_cast<int>(es[0][1]) * k;
  std::vector<int> indices;
  for (int row = 0; row < k; ++row) {
    for (int own = 0; own < width; own += k) {
      for (int later = own + k; later < width; ++later)
        indices.push_back((own + row) * width + later);
    }
  }
  const Var blocks =
      reshape(index_add(reshape(w, {1, -1}), indices, int64_t{width} * width), {width, width});
  Var total;
  for (const Var& e : es) {
    const Var own = sum(matmul(flatten(e), blocks) * flatten(e), 1);
    total = total ? total + own : own;
  }
  return total;
}

Var self_attention(const Scope& net, const Var& e, int heads, int width, double sharpness) {
  const Var all = net.param("weight", {e[2], int64_t{3} * heads * width}, Init::he(e[2], 0.7));
  const bool short_vectors = e[2] <= width;
  const Var source = short_vectors ? all : matmul(e, all);
  Vars mixes;
  for (int64_t head = 0; head < heads; ++head) {
    const auto part = [&](int64_t which) {
      return slice(source, (3 * head + which) * width, width);
    };
    const Var query = sharpness == 1 ? part(0) : sharpness * part(0);
    if (short_vectors) {
      // The same products in another order, so that those within a row are of the shorter vectors.
      const Var scores = inner_products(matmul(e, matmul(query, transpose(part(1)))), e);
      mixes.push_back(matmul(row_matmul(softmax(scores), e), part(2)));
    } else {
      const Var shares = softmax(inner_products(query, part(1)));
      mixes.push_back(row_matmul(shares, part(2)));
    }
  }
  return concat(mixes);
}

// Treating each of the k embedding dimensions as a row of its own makes a layer one matrix product
// over all (map, field) pairs. Only the last layer's sum over k is needed, so summing its pairs
// first divides its arithmetic by k.
Var compressed_interactions(const Scope& net, const Var& e, int layers, int maps) {
  const Var fields = transpose(e);
  Var previous = fields;
  Vars pooled;
  for (int layer = 0; layer + 1 < layers; ++layer) {
    const Var pairs =
        row_matmul(reshape(previous, {-1, previous[2], 1}), reshape(fields, {-1, 1, e[1]}));
    previous = project(net / layer, reshape(pairs, {e[0], e[2], -1}), maps, 0.7);
    pooled.push_back(flatten(sum(previous, 1)));
  }
  const Var pairs = row_matmul(transpose(previous), fields);
  pooled.push_back(project(net / (layers - 1), flatten(pairs), maps, 0.7));
  return concat(pooled);
}

}  // namespace clickmill
