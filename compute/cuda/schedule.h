#pragma once

#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "compute/cuda/launch.h"
#include "compute/graph.h"
#include "compute/passes/passes.h"

namespace clickmill::cuda {

// Throws if a kernel could not index that many elements.
int checked_size(int64_t elements);

// Where things lie on the device.
struct Addresses {
  std::vector<char*> buffers;  // The graph's storages, and then the scratch buffers.
  char* tables = nullptr;
  char* random_keys = nullptr;
};

struct Expression {
  std::vector<Term> terms;
  std::vector<Operand> operands;
};

// Puts a graph's kernel launches in order, and works out the memory that they need. A stage is the
// launches of one node, and a turn is a position in the order. Each stage takes the earliest turns
// that come after its inputs are written, and element-wise jobs in the same turn share one launch.
//
// Launches hold addresses, which depend on how memory is packed. So a graph is lowered twice: once
// without addresses, to learn when each buffer is in use, and then with them.
class Schedule {
 public:
  // A varying tensor has room for `capacity` rows. It borrows the graph and the addresses.
  Schedule(const Graph& graph, int64_t capacity, const Addresses* addresses);

  const Graph& graph() const { return graph_; }
  // A scratch buffer counts as a temporary.
  Storage storage_of(size_t buffer) const {
    return buffer < graph_.storages.size() ? graph_.storages[buffer] : Storage();
  }
  // Tensor cores need each row of a matrix to start at a multiple of 16 bytes, so the rows of a
  // bf16 operand may be followed by unused elements. Other storages have none.
  struct Padding {
    int columns = 1;
    int unused = 0;
  };
  Padding padding_of(const View& view) const { return paddings_[view.storage]; }
  int64_t capacity() const { return capacity_; }

  // Each of these is good until the stage ends. The first stage to use a buffer writes it.
  template <class T = float>
  T* at(const View& view) {
    return reinterpret_cast<T*>(use(view.storage));
  }
  template <class T = float>
  T* scratch(int64_t count) {
    lifetimes_.push_back({checked_size(count) * int64_t{sizeof(T)}});
    return reinterpret_cast<T*>(use(lifetimes_.size() - 1));
  }
  const int* table(const std::vector<int>& numbers);
  uint64_t* random_key(int stream);

  void add(const Launch& launch);
  void add(const Job& job, const Expression& expression);
  void end_stage();

  std::vector<Launch> launches() const;
  // For each buffer, in turns. It is empty for one that is not used.
  const std::vector<Lifetime>& lifetimes() const { return lifetimes_; }
  const std::vector<int>& tables() const { return tables_; }
  int random_streams() const { return random_streams_; }

 private:
  using Work = std::variant<Launch, std::pair<Job, Expression>>;

  char* use(size_t buffer);

  const Graph& graph_;
  int64_t capacity_;
  const Addresses* addresses_;
  std::vector<Padding> paddings_;  // For each storage.
  std::vector<Work> stage_;
  std::vector<size_t> stage_buffers_;
  std::vector<std::vector<Work>> turns_;
  std::vector<int> ready_;  // For each buffer, the first turn that may read it.
  std::vector<Lifetime> lifetimes_;
  std::vector<int> tables_;
  int random_streams_ = 0;
};

}  // namespace clickmill::cuda
