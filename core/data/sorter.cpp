#include "core/data/sorter.h"

#include <algorithm>
#include <queue>

#include "core/base/bytes.h"
#include "core/base/pages.h"

namespace clickmill {
namespace {

void append_record(std::string& run, std::string_view record) {
  append_bytes(run, static_cast<uint32_t>(record.size()));
  run += record;
}

std::string_view take_record(std::string_view& run) {
  const auto length = take_bytes<uint32_t>(run);
  const std::string_view record = run.substr(0, length);
  run.remove_prefix(length);
  return record;
}

}  // namespace

void Sorter::add(std::string_view record) {
  if (held_.size() + ++held_records_ * sizeof(std::string_view) > memory_) spill();
  append_record(held_, record);
}

std::vector<std::string_view> Sorter::sorted_records() const {
  std::vector<std::string_view> records;
  for (std::string_view rest = held_; !rest.empty();) records.push_back(take_record(rest));
  std::ranges::sort(records);
  return records;
}

void Sorter::spill() {
  if (!runs_) runs_.emplace(File::scratch(folder_));
  std::string piece;
  for (const std::string_view record : sorted_records()) {
    append_record(piece, record);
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
  const Pages mapped(*runs_);
  using Head = std::pair<std::string_view, std::string_view>;  // A run's next record, and its rest.
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto advance = [&](std::string_view run) {
    if (run.empty()) return;
    const std::string_view record = take_record(run);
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
