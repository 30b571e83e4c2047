#include <glog/logging.h>

#include "compute/ops.h"

namespace clickmill {
namespace {

// These two have no gradient.
Var row_product(const Var& a, const Var& b) { return a.builder().add(op::RowMatMul{}, {a, b}); }

Var transposed_row_product(const Var& a, const Var& b) {
  return a.builder().add(op::RowMatMul{.transpose_a = true}, {a, b});
}

}  // namespace

Var matmul(const Var& x, const Var& w) {
  CHECK_EQ(x[-1], w[0]);
  // A product with one column is too thin for a matrix kernel, and fuses when written out.
  if (w[1] == 1) return sum(x * reshape(w, {-1}), -1);

  GraphBuilder& graph = x.builder();
  const Var rows = reshape(x, {-1, w[0]});
  const Var product = graph.add(op::MatMul{}, {rows, w}, [=, &graph](const Var& dy, const Var&) {
    const Var dw = graph.add(op::MatMul{.transpose_a = true}, {rows, dy});
    return Vars{graph.add(op::MatMul{.transpose_b = true}, {dy, w}), dw};
  });
  Shape shape = x.shape();
  shape.back() = w[1];
  return reshape(product, shape);
}

Var field_matmul(const Var& x, const Var& w) {
  CHECK(x[1] == w[0] && x[2] == w[1]);
  if (w[2] == 1) return sum(x * reshape(w, {w[0], w[1]}), -1);
  return x.builder().add(op::FieldMatMul{}, {x, w}, [=](const Var& dy, const Var&) {
    return Vars{field_matmul(dy, transpose(w)), x.builder().add(op::FieldOuter{}, {x, dy})};
  });
}

Var row_matmul(const Var& a, const Var& b) {
  CHECK(a[0] == b[0] && a[2] == b[1]);
  return a.builder().add(op::RowMatMul{}, {a, b}, [=](const Var& dy, const Var&) {
    return Vars{row_product(dy, transpose(b)), transposed_row_product(a, dy)};
  });
}

Var inner_products(const Var& a, const Var& b) {
  CHECK(a[0] == b[0] && a[2] == b[2]);
  return a.builder().with_gradient(row_product(a, transpose(b)), {a, b},
                                   [=](const Var& dy, const Var&) {
                                     return Vars{row_product(dy, b), transposed_row_product(dy, a)};
                                   });
}

Var pair_bilinear(const Var& e, const Var& w, const Var& scales) {
  const int64_t pairs = pair_count(e[1]);
  CHECK(pairs > 0 && w[0] == e[2] && w[1] == pairs * e[2]);
  const auto gradient = [=](const Var& dy, const Var&) {
    return e.builder().add_with_outputs(op::BilinearGradient{}, {dy, transpose(w), e, w, scales});
  };
  return e.builder().add(op::Bilinear{}, {e, w, scales}, gradient);
}

}  // namespace clickmill
