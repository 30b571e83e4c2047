#include "compute/cuda/schedule.h"

#include <algorithm>

#include "core/base/error.h"

namespace clickmill::cuda {
namespace {

// What launches point at while there are no addresses. It is not null, which means "absent".
char* nowhere() {
  alignas(uint64_t) static char place;
  return &place;
}

}  // namespace

int checked_size(int64_t elements) {
  if (elements > kMostElements) {
    throw bad_input(
        "the model is too large for a GPU: one tensor has {} numbers, and the limit is {}; lower "
        "train.batch or the model's sizes",
        elements, kMostElements);
  }
  return static_cast<int>(elements);
}

Schedule::Schedule(const Graph& graph, int64_t capacity, const Addresses* addresses)
    : graph_(graph), capacity_(capacity), addresses_(addresses) {
  for (const Storage& storage : graph.storages) {
    const int64_t size = storage.size < 0 ? -storage.size * capacity : storage.size;
    lifetimes_.push_back({checked_size(size) * bytes_of_one(storage.type)});
  }
}

char* Schedule::use(size_t buffer) {
  Lifetime& life = lifetimes_[buffer];
  if (life.last < life.first) life.first = stage_;
  life.last = stage_;
  return addresses_ != nullptr ? addresses_->buffers[buffer] : nowhere();
}

const int* Schedule::table(const std::vector<int>& numbers) {
  const size_t first = tables_.size();
  tables_.insert(tables_.end(), numbers.begin(), numbers.end());
  return reinterpret_cast<int*>(addresses_ != nullptr ? addresses_->tables + first * sizeof(int)
                                                      : nowhere());
}

uint64_t* Schedule::random_key(int stream) {
  random_streams_ = std::max(random_streams_, stream + 1);
  return reinterpret_cast<uint64_t*>(
      addresses_ != nullptr ? addresses_->random_keys + stream * sizeof(uint64_t) : nowhere());
}

void Schedule::add(const Launch& launch) {
  // CUDA refuses a grid of no blocks.
  const auto has_work = []<class Work>(const Work& work) {
    if constexpr (std::is_same_v<Work, Gemm>) {
      return true;
    } else {
      return blocks_of(work) > 0;
    }
  };
  if (std::visit(has_work, launch)) launches_.push_back(launch);
}

}  // namespace clickmill::cuda
