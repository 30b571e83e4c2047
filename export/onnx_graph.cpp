#include "export/onnx_graph.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/text/text.h"

namespace clickmill {
namespace {

void describe_tensor(onnx::ValueInfoProto& value, const std::string& name,
                     const std::string& leading, const Shape& rest) {
  value.set_name(name);
  onnx::TypeProto::Tensor& type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  type.mutable_shape()->add_dim()->set_dim_param(leading);
  for (const int64_t extent : rest) {
    onnx::TensorShapeProto::Dimension& axis = *type.mutable_shape()->add_dim();
    extent == kVarying ? axis.set_dim_param(name.substr(0, name.find('/')) + "_items")
                       : axis.set_dim_value(extent);
  }
}

}  // namespace

OnnxGraph::OnnxGraph() {
  // The IR and opset versions of ONNX 1.8, which every runtime in use reads.
  model_.set_ir_version(7);
  model_.add_opset_import()->set_version(13);
  model_.set_producer_name("clickmill");
  model_.set_producer_version(CLICKMILL_VERSION);
  model_.mutable_graph()->set_name("tower");
}

void OnnxGraph::add_input(const std::string& name, const std::string& leading, const Shape& rest) {
  describe_tensor(*model_.mutable_graph()->add_input(), name, leading, rest);
}

void OnnxGraph::add_output(const std::string& name, const std::string& tensor,
                           const std::string& leading, const Shape& rest) {
  node("Identity", {tensor});
  model_.mutable_graph()->mutable_node()->rbegin()->set_output(0, name);
  describe_tensor(*model_.mutable_graph()->add_output(), name, leading, rest);
}

std::string OnnxGraph::constant(std::string name, onnx::TensorProto::DataType type,
                                const Shape& shape, std::string_view bytes) {
  onnx::TensorProto& tensor = *model_.mutable_graph()->add_initializer();
  tensor.set_name(name.empty() ? new_name("constant") : std::move(name));
  tensor.set_data_type(type);
  tensor.mutable_dims()->Assign(shape.begin(), shape.end());
  tensor.set_raw_data(bytes.data(), bytes.size());
  return tensor.name();
}

std::string OnnxGraph::floats(const Shape& shape, std::span<const float> values, std::string name) {
  return constant(std::move(name), onnx::TensorProto::FLOAT, shape, bytes_of(values));
}

std::string OnnxGraph::integer(int64_t value) {
  return constant("", onnx::TensorProto::INT64, {}, bytes_of(std::array{value}));
}

std::string OnnxGraph::integers(const std::vector<int64_t>& values) {
  return constant("", onnx::TensorProto::INT64, {std::ssize(values)}, bytes_of(values));
}

std::string OnnxGraph::node(const std::string& type, const std::vector<std::string>& inputs,
                            const Attributes& attributes) {
  onnx::NodeProto& added = *model_.mutable_graph()->add_node();
  added.set_op_type(type);
  added.mutable_input()->Assign(inputs.begin(), inputs.end());
  added.add_output(new_name(type));
  for (const auto& [name, values] : attributes) {
    onnx::AttributeProto& attribute = *added.add_attribute();
    attribute.set_name(name);
    const bool list = values.size() != 1 || name == "axes";
    attribute.set_type(list ? onnx::AttributeProto::INTS : onnx::AttributeProto::INT);
    list ? attribute.mutable_ints()->Assign(values.begin(), values.end())
         : attribute.set_i(values[0]);
  }
  return added.output(0);
}

std::string OnnxGraph::bytes() const {
  if (model_.ByteSizeLong() > INT32_MAX) {
    throw bad_input("the tower takes {}, and an ONNX file holds up to 2 GiB",
                    size_text(model_.ByteSizeLong()));
  }
  return model_.SerializeAsString();
}

}  // namespace clickmill
