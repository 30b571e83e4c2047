#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <onnx/onnx_pb.h>

#include "compute/shape.h"

namespace clickmill {

// Builds an ONNX model node by node. Tensors are referred to by name, and each method that adds a
// tensor returns its name.
class OnnxGraph {
 public:
  // An attribute with one number is an integer, unless it is "axes".
  using Attributes = std::map<std::string, std::vector<int64_t>>;

  OnnxGraph();

  // The first axis is dynamic, and is named `leading`.
  void add_input(const std::string& name, const std::string& leading, const Shape& rest);
  void add_output(const std::string& name, const std::string& tensor, const std::string& leading,
                  const Shape& rest);

  std::string floats(const Shape& shape, std::span<const float> values, std::string name = "");
  std::string integer(int64_t value);
  std::string integers(const std::vector<int64_t>& values);

  std::string node(const std::string& type, const std::vector<std::string>& inputs,
                   const Attributes& attributes = {});
  std::string reshape(const std::string& x, const Shape& shape) {
    return node("Reshape", {x, integers(shape)});
  }
  std::string transpose(const std::string& x, const std::vector<int64_t>& axes) {
    return node("Transpose", {x}, {{"perm", axes}});
  }
  std::string gather(const std::string& x, int axis, const std::vector<int64_t>& indices) {
    return node("Gather", {x, integers(indices)}, {{"axis", {axis}}});
  }

  // The serialised model. Throws if it is larger than one ONNX file can be.
  std::string bytes() const;

 private:
  std::string new_name(const std::string& kind) { return kind + "_" + std::to_string(++names_); }
  std::string constant(std::string name, onnx::TensorProto::DataType type, const Shape& shape,
                       std::string_view bytes);

  onnx::ModelProto model_;
  int names_ = 0;
};

}  // namespace clickmill
