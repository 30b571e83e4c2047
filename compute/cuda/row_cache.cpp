#include "compute/cuda/row_cache.h"

#include <algorithm>

#include <glog/logging.h>

namespace clickmill::cuda {
namespace {

constexpr int kCacheStream = Device::kCacheStream;
constexpr int64_t kSlotsForEachKey = 2;  // A fuller table makes a warp wait for its longest probe.

int64_t slot_bytes(int dim) {
  return int64_t{sizeof(CacheEntry)} + RowRecords::row_floats(dim) * int64_t{sizeof(float)};
}

// For the batches that are under way, and as many again, if all their keys are new.
int64_t least_slots(const RowCacheSpec& spec) {
  return kSlotsForEachKey * 2 * RowCache::kMostBatches * (spec.batch_rows + 1) * spec.fields;
}

}  // namespace

template <class T>
T* CudaRowCache::Buffer::on_device(Device& device, int64_t count) {
  if (const int64_t bytes = count * int64_t{sizeof(T)}; bytes > bytes_)
    memory_ = allocate_or_refuse(device, bytes_ = bytes + bytes_ / 2);
  return reinterpret_cast<T*>(memory_.get());
}

template <class T>
T* CudaRowCache::Buffer::pinned(Device& device, int64_t count) {
  if (const int64_t bytes = count * int64_t{sizeof(T)}; bytes > bytes_)
    memory_ = device.allocate_pinned(bytes_ = bytes + bytes_ / 2);
  return reinterpret_cast<T*>(memory_.get());
}

std::unique_ptr<RowCache> CudaRowCache::make(const Machine& machine, CudaProgram& training,
                                             const RowCacheSpec& spec) {
  const auto free = static_cast<uint64_t>(machine.device.free_bytes());
  const auto bytes =
      static_cast<int64_t>(std::min(spec.most_bytes.value_or(free / 2), free / 8 * 7));
  const int64_t most_slots = std::min(kMostElements, bytes / slot_bytes(spec.rules.dim));
  if (most_slots < least_slots(spec)) return nullptr;
  return std::make_unique<CudaRowCache>(machine, training, spec, most_slots);
}

CudaRowCache::CudaRowCache(const Machine& machine, CudaProgram& training, const RowCacheSpec& spec,
                           int64_t most_slots)
    : machine_(machine),
      device_(machine.device),
      training_(training),
      spec_(spec),
      most_slots_(most_slots),
      counters_(allocate_or_refuse(device_, sizeof(Counters))),
      counters_on_host_(device_.allocate_pinned(sizeof(Counters))) {
  allocate_table(std::min(most_slots, least_slots(spec) + kSlotsForEachKey * spec.expected_keys));
  training_.use_cache(this);
}

CudaRowCache::~CudaRowCache() {
  machine_.wait_quietly();
  training_.use_cache(nullptr);
}

void CudaRowCache::allocate_table(int64_t slots) {
  const int dim = spec_.rules.dim;
  table_memory_.reset();  // First, so that the old and the new need not fit together.
  table_memory_ = allocate_or_refuse(device_, slots * slot_bytes(dim));
  auto* entries = reinterpret_cast<CacheEntry*>(table_memory_.get());
  table_ = {entries, reinterpret_cast<float*>(entries + slots), checked_size(slots), dim};
  device_.run(kCacheStream, ClearCacheKernel{table_});
  device_.wait(kCacheStream);
  size_ = 0;
}

void CudaRowCache::clear(int64_t keys) {
  constexpr int64_t kGrowth = 4;
  machine_.wait();
  looked_up_ = started_;
  allocate_table(std::max(kSlotsForEachKey * keys, std::min(most_slots_, kGrowth * table_.slots)));
}

std::shared_ptr<Key> CudaRowCache::allocate_keys(int64_t count) {
  return std::reinterpret_pointer_cast<Key>(device_.allocate_pinned(count * int64_t{sizeof(Key)}));
}

bool CudaRowCache::has_room_for(int64_t keys) const {
  return kSlotsForEachKey * (size_ + keys) <= table_.slots;
}

// The counters start from 0.
void CudaRowCache::run_and_count(const Launch& kernel) {
  *reinterpret_cast<Counters*>(counters_on_host_.get()) = {};
  device_.upload(kCacheStream, counters_.get(), counters_on_host_.get(), sizeof(Counters));
  device_.run(kCacheStream, kernel);
  device_.download(kCacheStream, counters_on_host_.get(), counters_.get(), sizeof(Counters));
}

const CudaRowCache::Counters& CudaRowCache::counted() {
  device_.wait(kCacheStream);
  return *reinterpret_cast<const Counters*>(counters_on_host_.get());
}

void CudaRowCache::look_up(std::span<const Key> keys) {
  CHECK(has_room_for(std::ssize(keys)));
  Batch& batch = batches_[looked_up_++ % kMostBatches];
  const int count = batch.keys = checked_size(std::ssize(keys));
  auto* on_device = keys_.on_device<Key>(device_, count);
  auto* slots = batch.slot_memory.on_device<int>(device_, count);
  auto* missing = missing_memory_.pinned<Key>(device_, count);
  batch.slots = slots;
  missing_ = missing;
  device_.upload(kCacheStream, on_device, keys.data(), std::ssize(std::as_bytes(keys)));
  run_and_count(LookUpKernel{table_, on_device, count, slots, missing,
                             &reinterpret_cast<Counters*>(counters_.get())->missing});
}

std::span<const Key> CudaRowCache::missing() {
  const uint32_t count = counted().missing;
  size_ += count;
  return {missing_, count};
}

CacheArguments CudaRowCache::begin_step(const CachedStep& step) {
  CHECK_LT(started_, looked_up_);
  const auto clock = static_cast<uint32_t>(started_);
  Batch& batch = batches_[started_++ % kMostBatches];
  const auto& [rows, counts] = step.fetched;
  auto* fetched = batch.fetched.pinned<uint32_t>(device_, std::ssize(rows) + std::ssize(counts));
  std::ranges::copy(counts, std::ranges::copy(rows, fetched).out);
  return {table_,
          batch.slots,
          batch.keys - spec_.fields,
          fetched,
          fetched + rows.size(),
          static_cast<int>(rows.size() / RowRecords::row_words(table_.dim)),
          static_cast<int>(counts.size() / RowRecords::kCountWords),
          step.count_occurrences,
          spec_.rules.draws_for(step.seed),
          step.rate_scale,
          clock};
}

void CudaRowCache::write_back(const std::function<void(const RowRecords&, uint32_t)>& store) {
  constexpr int64_t kPartWords = 4 << 20;
  machine_.wait();
  const int64_t row_words = RowRecords::row_words(table_.dim);
  const auto part = static_cast<int>(std::min<int64_t>(table_.slots, kPartWords / row_words));
  const int64_t counts_at = part * row_words;
  const int64_t words = counts_at + int64_t{part} * RowRecords::kCountWords;
  auto* on_device = records_on_device_.on_device<uint32_t>(device_, words);
  auto* on_host = records_on_host_.pinned<uint32_t>(device_, words);
  const auto download = [&](int64_t at, int64_t count) {
    device_.download(kCacheStream, on_host + at, on_device + at, count * int64_t{sizeof(uint32_t)});
    return std::span<const uint32_t>(on_host + at, count);
  };
  for (int first = 0, count = 0; first < table_.slots; first += count) {
    count = std::min(part, table_.slots - first);
    run_and_count(WriteBackKernel{table_, first, count, static_cast<uint32_t>(started_), on_device,
                                  on_device + counts_at,
                                  &reinterpret_cast<Counters*>(counters_.get())->written});
    const WriteBackKernel::Totals written = counted().written;
    const RowRecords records{
        download(0, written.rows * row_words),
        download(counts_at, int64_t{written.counts} * RowRecords::kCountWords)};
    device_.wait(kCacheStream);
    store(records, started_ - std::exchange(written_back_, started_));
  }
}

}  // namespace clickmill::cuda
