// Translates the scoring graph to ONNX, node by node. The ONNX model starts after the embedding
// lookup.

#include <glog/logging.h>

#include "base/error.h"
#include "export/formats.h"
#include "export/onnx_graph.h"
#include "models/tower_graph.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

constexpr int64_t kWindows = 2;  // In the batch of the graph that is translated.

// A graph has a fixed batch size. So this builds two sizes, and marks the extents that differ as
// dynamic.
Graph graph_for_any_batch(const pb::Manifest& model, Parameters& parameters) {
  const auto build = [&](int64_t windows) {
    return build_tower_graph(read_settings<ModelSettings>(to_values(model.settings())),
                             model.signature(), windows * window_of(model.signature()),
                             Mode::kScoring, parameters);
  };
  const auto free_extents = [](std::vector<View>& views, const std::vector<View>& others) {
    for (size_t i = 0; i < views.size(); ++i) {
      for (size_t axis = 0; axis < views[i].shape.size(); ++axis) {
        if (views[i].shape[axis] != others[i].shape[axis]) views[i].shape[axis] = kVarying;
      }
    }
  };
  Graph graph = build(kWindows);
  const Graph other = build(kWindows + 1);
  CHECK_EQ(graph.nodes.size(), other.nodes.size());
  for (size_t n = 0; n < graph.nodes.size(); ++n) {
    free_extents(graph.nodes[n].inputs, other.nodes[n].inputs);
    free_extents(graph.nodes[n].outputs, other.nodes[n].outputs);
  }
  return graph;
}

class Translation {
 public:
  explicit Translation(const Checkpoint& model)
      : model_(model),
        signature_(model.manifest().signature()),
        graph_(graph_for_any_batch(model.manifest(), parameters_)),
        leading_(signature_.has_sequence() ? "windows" : "rows") {}

  std::string run() {
    std::map<std::string, std::string> outputs;  // From the graph's name to ONNX's.
    for (const Node& node : graph_.nodes) {
      node_ = &node;
      const View& made = node.outputs[0];
      const Storage& storage = graph_.storages[made.storage];
      const std::string output = storage.home == Home::kOutput ? graph_.outputs[storage.slot] : "";
      outputs[output] = std::visit([&](const auto& op) { return write(op); }, node.op);
      tensors_[made.storage] = {outputs[output], made.shape};
    }
    const Shape rest = per_window({});
    for (int t = 0; t < signature_.tasks_size(); ++t) {
      const std::string shaped = out_.reshape(outputs.at(tensor::of_task(t, tensor::kLogits)),
                                              rest.empty() ? Shape{-1} : Shape{-1, rest[0]});
      const pb::Task& task = signature_.tasks(t);
      out_.add_output(tensor::of_task(t, is_quantity(task) ? "predictions" : "probabilities"),
                      prediction_of(task, shaped), leading_, rest);
    }
    return out_.bytes();
  }

 private:
  struct Tensor {
    std::string name;
    Shape shape;
  };

  std::string scalar(double value) {
    return out_.floats({}, std::array{static_cast<float>(value)});
  }

  std::string prediction_of(const pb::Task& task, const std::string& output) {
    if (!is_quantity(task)) return out_.node("Sigmoid", {output});
    if (task.loss() == pb::Task::POISSON)
      return out_.node("Mul", {out_.node("Exp", {output}), scalar(task.prior())});
    return out_.node("Add",
                     {out_.node("Mul", {output, scalar(task.scale())}), scalar(task.prior())});
  }

  Shape per_window(Shape of_row) const {
    if (signature_.has_sequence()) of_row.insert(of_row.begin(), window_of(signature_));
    return of_row;
  }

  std::string add_input(const std::string& name, const Shape& of_row, const Shape& seen_as) {
    out_.add_input(name, leading_, per_window(of_row));
    return out_.reshape(name, seen_as);
  }

  Tensor first_use(const View& view) {
    const Storage& storage = graph_.storages[view.storage];
    if (storage.home == Home::kConstant)
      return {out_.floats(view.shape, std::vector(storage.size, storage.constant)), view.shape};
    if (storage.home == Home::kInput)
      return {add_input(graph_.inputs[storage.slot],
                        {storage.size / (kWindows * window_of(signature_))}, view.shape),
              view.shape};
    const Parameter& parameter = parameters_.all().at(storage.slot);
    const pb::SavedTensor& saved = model_.require_tensor(parameter.name, parameter.shape);
    return {out_.floats(parameter.shape, model_.read<float>(saved.weights(), storage.size),
                        "tower/" + parameter.name),
            parameter.shape};
  }

  std::string in(int index) {
    const View& view = node_->inputs[index];
    if (!tensors_.contains(view.storage)) tensors_[view.storage] = first_use(view);
    const Tensor& tensor = tensors_[view.storage];
    return tensor.shape == view.shape ? tensor.name : out_.reshape(tensor.name, view.shape);
  }
  const Shape& shape(int index) const { return node_->inputs[index].shape; }
  const Shape& made() const { return node_->outputs[0].shape; }

  template <class Other>
  [[noreturn]] static std::string write(const Other& /*op*/) {
    throw failure("the tower has an op with no ONNX form; add it to export/onnx_tower.cpp");
  }
  std::string write(const op::Map& map) {
    return std::visit([&](auto function) { return write(function); }, map.function);
  }
  std::string write(fn::Identity /*op*/) {
    CHECK(shape(0) == made());
    return in(0);
  }
  std::string write(fn::Relu /*op*/) { return out_.node("Relu", {in(0)}); }
  std::string write(fn::Sigmoid /*op*/) { return out_.node("Sigmoid", {in(0)}); }
  std::string write(fn::Exp /*op*/) { return out_.node("Exp", {in(0)}); }
  std::string write(fn::Reciprocal /*op*/) { return out_.node("Reciprocal", {in(0)}); }
  std::string write(fn::InverseRoot /*op*/) {
    return out_.node("Reciprocal", {out_.node("Sqrt", {in(0)})});
  }
  std::string write(fn::Logloss /*op*/) {
    return out_.node("Sub", {out_.node("Softplus", {in(0)}), out_.node("Mul", {in(0), in(1)})});
  }
  std::string write(fn::Add /*op*/) { return out_.node("Add", {in(0), in(1)}); }
  std::string write(fn::Subtract /*op*/) { return out_.node("Sub", {in(0), in(1)}); }
  std::string write(fn::Multiply /*op*/) { return out_.node("Mul", {in(0), in(1)}); }

  std::string write(const op::Sum& sum) {
    return out_.node("ReduceSum", {in(0), out_.integers({sum.axis})});
  }
  std::string write(const op::Max& max) {
    return out_.node("ReduceMax", {in(0)}, {{"axes", {max.axis}}});
  }
  std::string write(const op::Transpose& /*op*/) { return out_.transpose(in(0), {0, 2, 1}); }
  std::string write(const op::IndexSelect& index_select) {
    return out_.gather(in(0), 1, {index_select.columns.begin(), index_select.columns.end()});
  }
  // Only a gradient adds two columns into one, so in a scoring graph a Gather can do this.
  std::string write(const op::IndexAdd& index_add) {
    const int64_t zeros = shape(0)[1];
    std::vector<int64_t> sources(made()[1], zeros);
    for (int64_t i = 0; i < zeros; ++i)
      CHECK_EQ(std::exchange(sources[index_add.columns[i]], i), zeros);
    return out_.gather(out_.node("Pad", {in(0), out_.integers({0, 0, 0, 1})}), 1, sources);
  }

  std::string write(const op::MatMul& product) {
    CHECK(!product.transpose_a && !product.transpose_b);
    return out_.node("MatMul", {in(0), in(1)});
  }
  std::string write(const op::RowMatMul& product) {
    CHECK(!product.transpose_a);
    return out_.node("MatMul", {in(0), in(1)});
  }
  std::string by_field(const std::string& x, const std::string& w) {
    return out_.transpose(out_.node("MatMul", {out_.transpose(x, {1, 0, 2}), w}), {1, 0, 2});
  }
  std::string write(const op::FieldMatMul& /*op*/) { return by_field(in(0), in(1)); }

  std::string write(const op::Bilinear& /*op*/) {
    std::vector<int64_t> firsts;
    std::vector<int64_t> seconds;
    for (int64_t i = 0; i < shape(0)[1]; ++i) {
      for (int64_t j = i + 1; j < shape(0)[1]; ++j) {
        firsts.push_back(i);
        seconds.push_back(j);
      }
    }
    const int64_t k = shape(0)[2];
    const std::string w = out_.transpose(out_.reshape(in(1), {k, -1, k}), {1, 0, 2});
    std::string pairs = out_.node(
        "Mul", {by_field(out_.gather(in(0), 1, firsts), w), out_.gather(in(0), 1, seconds)});
    if (node_->inputs.size() < 3) return pairs;
    const std::string scales =
        out_.node("Mul", {out_.gather(in(2), 1, firsts), out_.gather(in(2), 1, seconds)});
    const std::string scaled =
        out_.node("Mul", {pairs, out_.reshape(scales, {-1, std::ssize(firsts), 1})});
    return out_.node("Concat", {pairs, scaled}, {{"axis", {1}}});
  }

  // Each ONNX sequence is one window. ONNX's cells multiply their input by a matrix, but our cells
  // are given that product already. So the matrix here only permutes the gates into ONNX's order,
  // in which update comes before reset.
  std::string write(const op::Recurrence& recurrence) {
    const bool gru = std::holds_alternative<fn::GruCell>(recurrence.cell);
    const int64_t units = shape(1)[0];
    const int64_t gates = shape(1)[1];
    std::vector<int64_t> order(gates);
    std::vector<float> reorder(gates * gates);
    for (int64_t i = 0; i < gates; ++i) {
      order[i] = gru && i < 2 * units ? (i + units) % (2 * units) : i;
      reorder[i * gates + order[i]] = 1;
    }
    const std::string w = out_.gather(out_.transpose(in(1), {1, 0}), 0, order);
    const std::string bias =
        out_.node("Pad", {out_.gather(in(2), 0, order), out_.integers({gates, 0})});
    OnnxGraph::Attributes attributes = {{"hidden_size", {units}}};
    if (gru) attributes["linear_before_reset"] = {1};
    const std::string states =
        out_.node(gru ? "GRU" : "RNN",
                  {out_.transpose(in(0), {1, 0, 2}), out_.floats({1, gates, gates}, reorder),
                   out_.reshape(w, {1, gates, units}), out_.reshape(bias, {1, 2 * gates})},
                  attributes);
    return out_.transpose(out_.reshape(states, {made()[1], -1, units}), {1, 0, 2});
  }

  std::string write(const op::Gather& /*op*/) {
    const std::string& rows = graph_.inputs[graph_.storages[node_->inputs[0].storage].slot];
    const std::string table = rows.substr(0, rows.rfind('/') + 1);
    if (rows.ends_with(tensor::kLinearWeights))
      return add_input(table + "weights", {made()[1]}, made());
    return add_input(table + "vectors", {made()[1], made()[2]}, made());
  }

  // ONNX has no ragged tensors, so histories are padded to [rows, items, D], and have a mask.
  std::string write(const op::GatherItems& /*op*/) {
    std::string name = fmt::format("history{}", histories_++);
    out_.add_input(name, leading_, {kVarying, made()[1]});
    out_.add_input(name + "/mask", leading_, {kVarying});
    return name;
  }

  std::string write(const op::Attend& /*op*/) {
    const std::string items = in(0);
    const std::string mask = out_.node("Unsqueeze", {items + "/mask", out_.integers({1})});
    const auto for_each_item = [&](int input) {
      return out_.reshape(in(input), {-1, 1, shape(input)[1]});
    };
    const std::string both =
        out_.node("Concat", {items, out_.node("Mul", {items, for_each_item(2)})}, {{"axis", {2}}});
    const std::string product = out_.node("MatMul", {both, out_.reshape(in(4), {-1, shape(4)[2]})});
    const std::string hidden = out_.node("Relu", {out_.node("Add", {product, for_each_item(3)})});
    const std::string places =
        out_.node("CumSum", {out_.transpose(mask, {0, 2, 1}), out_.integer(1)}, {{"reverse", {1}}});
    const std::string ages = out_.node("Log", {out_.node("Max", {places, scalar(1)})});
    const std::string scored = out_.node("Concat", {hidden, ages}, {{"axis", {2}}});
    const std::string scores =
        out_.transpose(out_.node("MatMul", {scored, out_.reshape(in(5), {-1, 1})}), {0, 2, 1});
    const std::string penalty =
        out_.node("Mul", {out_.node("Sub", {mask, scalar(1)}), scalar(1e30)});
    const std::string shares =
        out_.node("Mul", {out_.node("Softmax", {out_.node("Add", {scores, penalty})}), mask});
    return out_.reshape(out_.node("MatMul", {shares, items}), made());
  }

  const Checkpoint& model_;
  const pb::ModelSignature& signature_;
  Parameters parameters_;
  Graph graph_;
  std::string leading_;
  OnnxGraph out_;
  std::map<int, Tensor> tensors_;  // By storage.
  const Node* node_ = nullptr;
  int histories_ = 0;
};

}  // namespace

std::string tower_as_onnx(const Checkpoint& model) { return Translation(model).run(); }

}  // namespace clickmill
