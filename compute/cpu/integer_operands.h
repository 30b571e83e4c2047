#pragma once

#include <algorithm>
#include <utility>

#include "compute/cpu/step.h"

namespace clickmill::cpu {

// The layout of A and B in an integer MatMul, C = A B. The data pointers are null
// until run time.
struct IntegerOperands {
  static constexpr int64_t kMostRows = 128;     // Of A, in one call of the kernel.
  static constexpr int64_t kMostColumns = 512;  // Of B, in one task.
  static constexpr int64_t kScratchWords = kMostRows * Lines::kWords;

  IntegerOperands(const Machine& machine, const Graph& graph, const Node& node) {
    const auto& product = std::get<op::MatMul>(node.op);
    const int64_t m = node.outputs[0].shape[0];
    const int64_t n = node.outputs[0].shape[1];
    const int64_t k = size_of(node.inputs[1].shape) / n;
    a = product.transpose_a ? Lines{nullptr, m, k, 1, m} : Lines{nullptr, m, k, k, 1};
    b = product.transpose_b ? Lines{nullptr, n, k, k, 1} : Lines{nullptr, n, k, 1, n};
    // Only gradients have a transposed operand.
    bytes = machine.byte_gradients && (product.transpose_a || product.transpose_b);
    const Storage& weights = graph.storages[node.inputs[1].storage];
    b_lasts = (weights.home == Home::kParameter || weights.lasts) && !trains(graph);
    panel = machine.kernels->panel;
    block_words = round_up(n, panel) * Lines::kWords;
  }

  Packing packing() const { return bytes ? Packing::kBytesOfB : Packing::kHalves; }
  int64_t packed_bytes() const { return b.blocks() * block_words * int64_t{sizeof(int32_t)}; }

  // Whether B must be packed for a run with this version of the weights. If it returns true, the
  // caller must pack B, since the version is recorded as packed.
  bool needs_packing(int64_t weights_version) {
    return std::exchange(packed_version, weights_version) != weights_version || !b_lasts;
  }

  // Cuts `lines` into `pieces` of whole panels. Returns the first line and the line count of piece
  // `index`.
  std::pair<int64_t, int64_t> piece(int64_t lines, int64_t index, int64_t pieces) const {
    const int64_t panels = ceil_div(lines, panel);
    const int64_t first = part_start(panels, index, pieces) * panel;
    return {first, std::min(lines, part_start(panels, index + 1, pieces) * panel) - first};
  }

  int64_t parts_for(const ThreadPool& pool) const {
    // Moving a byte takes about this many multiply-adds' time.
    constexpr int64_t kProductsPerByte = 8;
    return pool.parts_for(a.count * b.count * a.length / kProductsPerByte);
  }

  int64_t panel;
  Lines a{};
  Lines b{};
  bool bytes;
  bool b_lasts;         // B is constant until the weights change, so it is packed only once.
  int64_t block_words;  // Of B, once packed.
  int64_t packed_version = -1;
};

}  // namespace clickmill::cpu
