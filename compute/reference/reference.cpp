#include "compute/reference/reference.h"

#include <algorithm>

namespace clickmill::reference {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Eigen::Index;

// Maps element `at` of a tensor broadcast to shape `to` back to its index in shape `from`.
Index broadcast_source(Index at, const Shape& to, const Shape& from) {
  Index source = 0;
  Index stride = 1;
  for (size_t back = 1; back <= from.size(); ++back) {
    const Index extent = from[from.size() - back];
    source += at % to[to.size() - back] % extent * stride;
    at /= to[to.size() - back];
    stride *= extent;
  }
  return source;
}

// Computes one node. Its outputs start as zeros.
class Evaluator {
 public:
  Evaluator(const Node& node, std::vector<Array>& values, const Feed& feed)
      : node_(node), values_(values), feed_(feed) {}

  void operator()(const op::Map& map) {
    const auto operand = [&](int i, Index at) {
      return in(i)[broadcast_source(at, out_shape(), shape(i))];
    };
    std::visit(
        [&]<class F>(F) {
          for (Index at = 0; at < out().size(); ++at) {
            if constexpr (fn::Unary<F>) {
              out()[at] = F::value(operand(0, at));
            } else {
              out()[at] = F::value(operand(0, at), operand(1, at));
            }
          }
        },
        map.function);
  }

  void operator()(const op::Sum& /*op*/) {
    for (Index at = 0; at < in(0).size(); ++at) {
      out()[broadcast_source(at, shape(0), out_shape())] += in(0)[at];
    }
  }

  void operator()(const op::Max& /*op*/) {
    out().setConstant(-HUGE_VAL);
    for (Index at = 0; at < in(0).size(); ++at) {
      double& most = out()[broadcast_source(at, shape(0), out_shape())];
      most = std::max(most, in(0)[at]);
    }
  }

  void operator()(const op::Transpose& /*op*/) {
    for (Index i = 0; i < shape(0)[0]; ++i) out_matrix(0, i) = matrix(0, i).transpose();
  }

  void operator()(const op::IndexSelect& index_select) {
    out_matrix() = matrix(0)(Eigen::all, index_select.columns);
  }

  void operator()(const op::IndexAdd& index_add) {
    for (Index i = 0; i < shape(0)[1]; ++i)
      out_matrix().col(index_add.columns[i]) += matrix(0).col(i);
  }

  void operator()(const op::ToBfloat& /*op*/) { out() = in(0); }  // evaluate() does the rounding.

  void operator()(const op::Uniform& uniform) {
    const uint64_t key = feed_.random_key(uniform.stream);
    for (Index at = 0; at < out().size(); ++at) out()[at] = fn::uniform(key, at);
  }

  void operator()(const op::MatMul& product) {
    const auto operand = [&](int i, bool transposed) {
      return transposed ? Matrix(matrix(i).transpose()) : Matrix(matrix(i));
    };
    out_matrix() = times(operand(0, product.transpose_a), operand(1, product.transpose_b));
  }

  void operator()(const op::RowMatMul& product) {
    for (Index b = 0; b < shape(0)[0]; ++b) {
      const Matrix a =
          product.transpose_a ? Matrix(matrix(0, b).transpose()) : Matrix(matrix(0, b));
      out_matrix(0, b) = times(a, matrix(1, b));
    }
  }

  void operator()(const op::FieldMatMul& /*op*/) {
    for (Index b = 0; b < shape(0)[0]; ++b) {
      for (Index f = 0; f < shape(0)[1]; ++f) {
        out_matrix(0, b).row(f) = times(matrix(0, b).row(f), matrix(1, f));
      }
    }
  }

  void operator()(const op::FieldOuter& /*op*/) {
    for (Index b = 0; b < shape(0)[0]; ++b) {
      for (Index f = 0; f < shape(0)[1]; ++f) {
        out_matrix(0, f) += times(matrix(0, b).row(f).transpose(), matrix(1, b).row(f));
      }
    }
  }

  void operator()(const op::Bilinear& /*op*/) {
    const Index k = shape(0)[2];
    for_each_pair(shape(0), [&](Index b, Index i, Index j, Index pair) {
      const Matrix left = times(matrix(0, b).row(i), matrix(1).middleCols(pair * k, k));
      const Matrix p = left.cwiseProduct(matrix(0, b).row(j));
      out_matrix(0, b).row(pair) = p;
      if (node_.inputs.size() < 3) return;
      out_matrix(0, b).row(out_shape()[1] / 2 + pair) = matrix(2)(b, i) * matrix(2)(b, j) * p;
    });
  }

  void operator()(const op::BilinearGradient& /*op*/) {
    const Index k = shape(2)[2];
    for_each_pair(shape(2), [&](Index b, Index i, Index j, Index pair) {
      const Matrix e = matrix(2, b);
      const Matrix left = times(e.row(i), matrix(3).middleCols(pair * k, k));
      Matrix dp = matrix(0, b).row(pair);
      if (node_.inputs.size() == 5) {
        const Matrix dq = matrix(0, b).row(shape(0)[1] / 2 + pair);
        const double d_scale = dq.cwiseProduct(left).cwiseProduct(e.row(j)).sum();
        dp += matrix(4)(b, i) * matrix(4)(b, j) * dq;
        out_matrix(2)(b, i) += d_scale * matrix(4)(b, j);
        out_matrix(2)(b, j) += d_scale * matrix(4)(b, i);
      }
      const Matrix d_left = dp.cwiseProduct(e.row(j));
      out_matrix(0, b).row(j) += dp.cwiseProduct(left);
      out_matrix(0, b).row(i) += times(d_left, matrix(1).middleRows(pair * k, k));
      out_matrix(1).middleCols(pair * k, k) += times(e.row(i).transpose(), d_left);
    });
  }

  void operator()(const op::Recurrence& op) {
    std::visit([&](auto cell) { recur(cell); }, op.cell);
  }

  void operator()(const op::RecurrenceGradient& op) {
    std::visit([&](auto cell) { recur_backwards(cell); }, op.cell);
  }

  void operator()(const op::Gather& op) {
    for_each_item(out_shape(), op.summed, 1, [&](Index b, Index f, Index key, double share) {
      out_matrix(0, b).row(f) += share * matrix(0).row(key);
    });
  }

  void operator()(const op::Scatter& op) {
    out() = Array::Zero(static_cast<Index>(in(1)[shape(0)[1]]) * shape(0)[2]);
    for_each_item(shape(0), op.summed, 2, [&](Index b, Index f, Index key, double share) {
      out_matrix().row(key) += share * matrix(0, b).row(f);
    });
  }

  void operator()(const op::GatherItems& op) {
    const Index k = shape(0)[1];
    out() = Array::Zero(first_item(2, op.rows, op.fields[0], op.rows) * out_shape()[1]);
    for_each_list_item(op, 1, [&](Index item, Index list, Index key) {
      out_matrix().block(item, list * k, 1, k) = matrix(0).row(key);
    });
  }

  void operator()(const op::ScatterItems& op) {
    const Index k = shape(0)[1];
    out() = in(0);
    for_each_list_item(op.lists, 3, [&](Index item, Index list, Index key) {
      out_matrix().row(key) += matrix(1).block(item, list * k, 1, k);
    });
  }

  void operator()(const op::Attend& op) {
    for_each_attended(op.field, [&](Index b, Index /*first*/, const Attended& own) {
      out_matrix().row(b) = times(own.shares.transpose(), own.items);
    });
  }

  void operator()(const op::AttendGradient& op) {
    out() = Array::Zero(in(0).size());
    for_each_attended(op.field, [&](Index b, Index first, const Attended& own) {
      const Matrix d_shares = times(own.items, matrix(6).row(b).transpose());
      const Matrix d_scores =
          own.shares.array() * (d_shares.array() - own.shares.cwiseProduct(d_shares).sum());
      const Matrix d_hidden = times(d_scores, matrix(5).leftCols(shape(3)[1])).array() *
                              (own.hidden.leftCols(shape(3)[1]).array() > 0).cast<double>();
      const Matrix d_products = times(d_hidden, matrix(7, 1));
      out_matrix(0).middleRows(first, own.items.rows()) = times(own.shares, matrix(6).row(b)) +
                                                          times(d_hidden, matrix(7, 0)) +
                                                          d_products.cwiseProduct(own.queries);
      out_matrix(1).row(b) = d_products.cwiseProduct(own.items).colwise().sum();
      out_matrix(2).row(b) = d_hidden.colwise().sum();
      out_matrix(3, 0) += times(d_hidden.transpose(), own.items);
      out_matrix(3, 1) += times(d_hidden.transpose(), own.items.cwiseProduct(own.queries));
      out_matrix(4) += times(d_scores.transpose(), own.hidden);
    });
  }

 private:
  // Each has a row for each item of one list.
  struct Attended {
    Matrix items;
    Matrix queries;
    Matrix hidden;  // And then the age.
    Matrix shares;
  };

  // How many items a field's lists have before that of batch row `b`.
  Index first_item(int offsets, Index rows, int field, Index b) {
    return static_cast<Index>(in(offsets)[field * rows + b] - in(offsets)[field * rows]);
  }

  // Calls visit(item, list, key). `index` is the input that holds the index; the offsets follow it.
  void for_each_list_item(const op::GatherItems& op, int index,
                          const std::function<void(Index, Index, Index)>& visit) {
    for (Index b = 0; b < op.rows; ++b) {
      for (Index list = 0; list < std::ssize(op.fields); ++list) {
        const Index cell = op.fields[list] * op.rows + b;
        Index item = first_item(index + 1, op.rows, op.fields[0], b + 1);
        auto at = static_cast<Index>(in(index + 1)[cell + 1]);
        while (item > first_item(index + 1, op.rows, op.fields[0], b) &&
               at > static_cast<Index>(in(index + 1)[cell]))
          visit(--item, list, static_cast<Index>(in(index)[--at]));
      }
    }
  }

  // Calls visit(batch row, its first item, its attention) for each row that has items.
  void for_each_attended(int field,
                         const std::function<void(Index, Index, const Attended&)>& visit) {
    const Index rows = shape(2)[0];
    for (Index b = 0; b < rows; ++b) {
      const Index first = first_item(1, rows, field, b);
      const Index count = first_item(1, rows, field, b + 1) - first;
      if (count == 0) continue;
      Attended own{matrix(0).middleRows(first, count), matrix(2).row(b).replicate(count, 1)};
      own.hidden = (matrix(3).row(b).replicate(count, 1) + times(own.items, matrix(4, 0)) +
                    times(own.items.cwiseProduct(own.queries), matrix(4, 1)))
                       .cwiseMax(0);
      own.hidden.conservativeResize(count, own.hidden.cols() + 1);
      own.hidden.rightCols(1) =
          Array::LinSpaced(count, 1, static_cast<double>(count)).reverse().log();
      const Matrix scores = times(own.hidden, matrix(5).transpose());
      own.shares = (scores.array() - scores.maxCoeff()).exp();
      own.shares /= own.shares.sum();
      visit(b, first, own);
    }
  }

  // One step's gates with a unit in each column, so that a unit's gates are neighbours.
  static Eigen::MatrixXd by_unit(Matrix step, Index units) {
    return Eigen::Map<Matrix>(step.data(), step.size() / units, units);
  }
  static Matrix by_gate(const Eigen::MatrixXd& units) {
    Matrix gates = units;
    return Eigen::Map<Matrix>(gates.data(), 1, gates.size());
  }

  template <class Cell>
  void recur(Cell /*cell*/) {
    const Index units = shape(1)[0];
    for (Index sequence = 0; sequence < shape(0)[0]; ++sequence) {
      Matrix state = Matrix::Zero(1, units);
      for (Index t = 0; t < shape(0)[1]; ++t) {
        state *= matrix(3)(sequence, t);
        out_matrix(1, sequence).row(t) = state;
        const Eigen::MatrixXd x = by_unit(matrix(0, sequence).row(t), units);
        const Eigen::MatrixXd h = by_unit(times(state, matrix(1)) + matrix(2), units);
        Eigen::MatrixXd kept(Cell::kKept, units);
        for (Index u = 0; u < units; ++u) {
          state(u) = Cell::forward(&x(0, u), &h(0, u), state(u), &kept(0, u));
        }
        out_matrix(0, sequence).row(t) = state;
        out_matrix(2, sequence).row(t) = by_gate(kept);
      }
    }
  }

  template <class Cell>
  void recur_backwards(Cell /*cell*/) {
    const Index units = shape(1)[0];
    for (Index sequence = 0; sequence < shape(0)[0]; ++sequence) {
      Matrix d_state = Matrix::Zero(1, units);
      for (Index t = shape(0)[1] - 1; t >= 0; --t) {
        d_state += matrix(0, sequence).row(t);
        const Eigen::MatrixXd kept = by_unit(matrix(4, sequence).row(t), units);
        Eigen::MatrixXd dx(Cell::kGates, units);
        Eigen::MatrixXd dh(Cell::kGates, units);
        for (Index u = 0; u < units; ++u) {
          d_state(u) = Cell::backward(d_state(u), &kept(0, u), matrix(2, sequence)(t, u), &dx(0, u),
                                      &dh(0, u));
        }
        out_matrix(0, sequence).row(t) = by_gate(dx);
        out_matrix(1, sequence).row(t) = by_gate(dh);
        d_state = (d_state + times(by_gate(dh), matrix(1).transpose())) * matrix(3)(sequence, t);
      }
    }
  }

  static Matrix times(const Matrix& a, const Matrix& b) { return a.lazyProduct(b); }

  Array& in(int i) { return values_[node_.inputs[i].storage]; }
  Array& out(int i = 0) { return values_[node_.outputs[i].storage]; }
  const Shape& shape(int i) const { return node_.inputs[i].shape; }
  const Shape& out_shape() const { return node_.outputs[0].shape; }

  // A tensor of two axes, or matrix number `index` of one of three.
  Eigen::Map<Matrix> matrix_of(const View& view, Index index) {
    Array& array = values_[view.storage];
    const Index columns = view.shape.back();
    const Index rows = view.shape.size() == 3 ? view.shape[1] : array.size() / columns;
    return {array.data() + index * rows * columns, rows, columns};
  }
  Eigen::Map<Matrix> matrix(int i, Index index = 0) { return matrix_of(node_.inputs[i], index); }
  Eigen::Map<Matrix> out_matrix(int i = 0, Index index = 0) {
    return matrix_of(node_.outputs[i], index);
  }

  static void for_each_pair(const Shape& e,
                            const std::function<void(Index, Index, Index, Index)>& visit) {
    for (Index b = 0; b < e[0]; ++b) {
      Index pair = 0;
      for (Index i = 0; i < e[1]; ++i) {
        for (Index j = i + 1; j < e[1]; ++j) visit(b, i, j, pair++);
      }
    }
  }

  // `index` is the input that holds the index; the offsets, if any, follow it.
  void for_each_item(const Shape& cells, const std::vector<int>& summed, int index,
                     const std::function<void(Index, Index, Index, double)>& visit) {
    const bool lists = std::ssize(node_.inputs) > index + 1;
    const auto start = [&](Index cell) {
      return lists ? static_cast<Index>(in(index + 1)[cell]) : cell;
    };
    for (Index cell = 0; cell < cells[0] * cells[1]; ++cell) {
      for (Index item = start(cell); item < start(cell + 1); ++item) {
        visit(cell % cells[0], cell / cells[0], static_cast<Index>(in(index)[item]),
              summed[cell / cells[0]] != 0
                  ? 1
                  : 1 / static_cast<double>(start(cell + 1) - start(cell)));
      }
    }
  }

  const Node& node_;
  std::vector<Array>& values_;
  const Feed& feed_;
};

Array starting_value(const Storage& storage, const Arguments& arguments) {
  if (storage.home == Home::kInput) return arguments.inputs.at(storage.slot);
  if (storage.home == Home::kParameter) return arguments.parameters.at(storage.slot);
  return Array::Constant(std::max<Index>(storage.size, 0), storage.constant);
}

}  // namespace

Results evaluate(const Graph& graph, const Arguments& arguments) {
  std::vector<Array> values;
  values.reserve(graph.storages.size());
  for (const Storage& storage : graph.storages) {
    values.push_back(starting_value(storage, arguments));
  }

  const Feed feed{{}, {}, arguments.seed, arguments.step};
  for (const Node& node : graph.nodes) {
    std::visit(Evaluator(node, values, feed), node.op);
    const int made = node.outputs[0].storage;
    if (graph.storages[made].type != DType::kBfloat) continue;
    for (double& x : values[made]) x = fn::from_bfloat(fn::to_bfloat(static_cast<float>(x)));
  }

  Results results{std::vector<Array>(graph.outputs.size()), arguments.parameters};
  for (Array& gradient : results.gradients) gradient.setZero();
  for (size_t id = 0; id < values.size(); ++id) {
    const Storage& storage = graph.storages[id];
    if (storage.home == Home::kOutput) results.outputs[storage.slot] = values[id];
    if (storage.home == Home::kGradient) results.gradients[storage.slot] = values[id];
  }
  return results;
}

}  // namespace clickmill::reference
