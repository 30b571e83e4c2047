#pragma once

#include <cstdint>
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

// A graph's launches, and what they need. Launches hold addresses, which depend on those needs. So
// a graph is lowered once without addresses, to learn them, and then again.
class Schedule {
 public:
  // A varying tensor has room for `capacity` rows. It borrows the graph and the addresses.
  Schedule(const Graph& graph, int64_t capacity, const Addresses* addresses);

  const Graph& graph() const { return graph_; }
  int64_t capacity() const { return capacity_; }

  // Each of these is good until the stage ends.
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
  void end_stage() { ++stage_; }

  const std::vector<Launch>& launches() const { return launches_; }
  // For each buffer, in stages. It is empty for one that is not used.
  const std::vector<Lifetime>& lifetimes() const { return lifetimes_; }
  const std::vector<int>& tables() const { return tables_; }
  int random_streams() const { return random_streams_; }

 private:
  char* use(size_t buffer);

  const Graph& graph_;
  int64_t capacity_;
  const Addresses* addresses_;
  int stage_ = 0;
  std::vector<Launch> launches_;
  std::vector<Lifetime> lifetimes_;
  std::vector<int> tables_;
  int random_streams_ = 0;
};

}  // namespace clickmill::cuda
