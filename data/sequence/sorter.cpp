#include "data/sequence/sorter.h"

#include <algorithm>
#include <queue>
#include <thread>

#include "base/bytes.h"
#include "base/os/pages.h"
#include "base/os/resources.h"

namespace clickmill {
namespace {

// Cuts the records in two at a splitter from a sample, and sorts each side on half the threads.
void sort_in_parallel(std::span<std::string_view> records, int threads) {
  constexpr size_t kLeastRecords = 1 << 14;
  constexpr size_t kSampled = 127;
  if (threads < 2 || records.size() < kLeastRecords)
    return std::sort(records.begin(), records.end());
  std::vector<std::string_view> sample;
  for (size_t i = 0; i < kSampled; ++i) sample.push_back(records[i * records.size() / kSampled]);
  std::ranges::sort(sample);
  const std::string_view splitter = sample[kSampled * (threads / 2) / threads];
  const size_t below = std::partition(records.begin(), records.end(),
                                      [&](std::string_view record) { return record < splitter; }) -
                       records.begin();
  const std::jthread other(sort_in_parallel, records.first(below), threads / 2);
  sort_in_parallel(records.subspan(below), threads - threads / 2);
}

}  // namespace

void Sorter::add(std::string_view record) {
  if (held_.size() + ++held_records_ * sizeof(std::string_view) > memory_) spill();
  append_sized(held_, record);
}

std::vector<std::string_view> Sorter::sorted_records() const {
  std::vector<std::string_view> records;
  for (std::string_view rest = held_; !rest.empty();) records.push_back(take_sized(rest));
  sort_in_parallel(records, usable_cpus());
  return records;
}

void Sorter::spill() {
  if (!runs_) runs_.emplace(File::scratch(folder_));
  std::string piece;
  for (const std::string_view record : sorted_records()) {
    append_sized(piece, record);
    if (piece.size() > (1 << 20)) runs_->write(std::exchange(piece, {}));
  }
  runs_->write(piece);
  run_ends_.push_back(runs_->size());
  held_.clear();
  held_records_ = 0;
}

void Sorter::finish(const std::function<void(std::string_view)>& visit) {
  if (!runs_) {
    for (const std::string_view record : sorted_records()) visit(record);
    return;
  }
  spill();
  held_.shrink_to_fit();
  const Pages mapped(*runs_);
  using Head = std::pair<std::string_view, std::string_view>;  // A run's next record, and its rest.
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto advance = [&](std::string_view run) {
    if (run.empty()) return;
    const std::string_view record = take_sized(run);
    heads.emplace(record, run);
  };
  uint64_t start = 0;
  for (const uint64_t end : run_ends_) {
    advance(mapped.bytes().substr(start, end - start));
    start = end;
  }
  while (!heads.empty()) {
    const Head head = heads.top();
    heads.pop();
    visit(head.first);
    advance(head.second);
  }
}

}  // namespace clickmill
