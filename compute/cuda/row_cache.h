#pragma once

#include <array>
#include <cstdint>

#include "compute/cuda/program.h"
#include "compute/row_cache.h"

namespace clickmill::cuda {

// It borrows the machine and the program.
class CudaRowCache : public RowCache {
 public:
  // Null if the spec's memory would not hold a few batches.
  static std::unique_ptr<RowCache> make(const Machine& machine, CudaProgram& training,
                                        const RowCacheSpec& spec);

  CudaRowCache(const Machine& machine, CudaProgram& training, const RowCacheSpec& spec,
               int64_t most_slots);
  ~CudaRowCache() override;

  std::shared_ptr<Key> allocate_keys(int64_t count) override;
  bool has_room_for(int64_t keys) const override;
  void look_up(std::span<const Key> keys) override;
  std::span<const Key> missing() override;
  void write_back(const std::function<void(const RowRecords&, uint32_t)>& store) override;
  void clear(int64_t keys) override;

  // For the program.
  const RowCacheSpec& spec() const { return spec_; }
  // For the step of the oldest batch that was looked up.
  CacheArguments begin_step(const CachedStep& step);

 private:
  // Memory that grows when it is asked for more, and then loses what it held.
  class Buffer {
   public:
    template <class T>
    T* on_device(Device& device, int64_t count);
    template <class T>
    T* pinned(Device& device, int64_t count);

   private:
    Device::Memory memory_;
    int64_t bytes_ = 0;
  };

  struct Batch {
    Buffer slot_memory;
    Buffer fetched;
    const int* slots = nullptr;
    int keys = 0;
  };

  // What the kernels count, on the device and in a pinned copy.
  struct Counters {
    uint32_t missing;
    WriteBackKernel::Totals written;
  };

  void allocate_table(int64_t slots);
  void run_and_count(const Launch& kernel);
  const Counters& counted();

  const Machine& machine_;
  Device& device_;
  CudaProgram& training_;
  RowCacheSpec spec_;
  int64_t most_slots_;
  Device::Memory table_memory_;
  CacheTable table_{};
  int64_t size_ = 0;  // The entries in use.
  Buffer keys_;
  Buffer missing_memory_;
  const Key* missing_ = nullptr;
  Buffer records_on_device_;
  Buffer records_on_host_;
  Device::Memory counters_;
  Device::Memory counters_on_host_;
  std::array<Batch, kMostBatches> batches_;  // A ring.
  int64_t looked_up_ = 0;
  int64_t started_ = 0;
  int64_t written_back_ = 0;  // How many steps had started at the last write-back.
};

}  // namespace clickmill::cuda
