#include "data/batch/batch.h"

#include <algorithm>

#include "proto/signature_facts.h"

namespace clickmill {

namespace {

// Whether the candidate is in the history, how often and how lately, and the history's length.
// Saved models depend on these rules.
std::array<float, kMatchNumbers> match_numbers(std::span<const Key> history, Key candidate) {
  const float length = std::log1p(static_cast<float>(history.size())) / 2;
  const auto latest = std::find(history.rbegin(), history.rend(), candidate);
  if (latest == history.rend()) return {0, 0, 0, length};
  const auto count = static_cast<float>(std::count(latest, history.rend(), candidate));
  return {1, std::log1p(count), 1 / static_cast<float>(1 + (latest - history.rbegin())), length};
}

}  // namespace

BatchSlots::BatchSlots(const pb::ModelSignature& signature, int64_t capacity)
    : window_(window_of(signature)), sequence_rows_(capacity / window_) {}

std::optional<int64_t> BatchSlots::take(int64_t count) {
  size_t sequence = first_open_sequence_;
  while (sequence < sequence_rows_.size() && sequence_rows_[sequence] + count > window_) ++sequence;
  if (sequence == sequence_rows_.size()) return std::nullopt;
  const int64_t first = static_cast<int64_t>(sequence) * window_ + sequence_rows_[sequence];
  sequence_rows_[sequence] += count;
  while (first_open_sequence_ < sequence_rows_.size() &&
         sequence_rows_[first_open_sequence_] == window_) {
    ++first_open_sequence_;
  }
  return first;
}

void BatchSlots::clear() {
  std::ranges::fill(sequence_rows_, 0);
  first_open_sequence_ = 0;
}

BatchWriter::BatchWriter(const pb::ModelSignature& signature, int64_t capacity)
    : capacity_(capacity),
      features_(signature.features_size()),
      tasks_(signature.tasks_size()),
      numbers_(number_count(signature)),
      histories_(history_links(signature)) {
  for (int f = 0; f < features_; ++f) {
    if (is_list(signature.features(f))) list_features_.push_back(f);
  }
}

void BatchWriter::clear(Batch& batch) const {
  batch.rows = 0;
  for (auto* each : {&batch.labels, &batch.weights}) each->assign(tasks_ * capacity_, 0);
  for (auto* each : {&batch.mask, &batch.continues}) each->assign(capacity_, 0);
  batch.numbers.assign(capacity_ * numbers_, 0);
  batch.matches.assign(capacity_ * histories_.size() * kMatchNumbers, 0);
  batch.origins.resize(capacity_);
  batch.groups.resize(capacity_);
  batch.encoded.keys.resize(capacity_ * features_);
  batch.encoded.items.clear();
}

void BatchWriter::write(const Rows& rows, size_t window, int64_t at, Batch& batch) const {
  const size_t first = rows.window_start(window);
  const int64_t count = rows.window_size(window);
  for (int64_t i = 0; i < count; ++i) {
    write_row(rows, first + i, at + i, batch);
    batch.continues[at + i] = i > 0 ? 1 : 0;
  }
  batch.rows += count;
}

void BatchWriter::write_row(const Rows& rows, size_t row, int64_t at, Batch& batch) const {
  Key* cells = &batch.encoded.keys[at * features_];
  std::copy_n(&rows.keys[row * features_], features_, cells);
  for (const int f : list_features_) cells[f] = batch.encoded.add_list(rows.list(cells[f]));
  std::copy_n(rows.numbers.data() + row * numbers_, numbers_, batch.numbers.data() + at * numbers_);
  for (size_t i = 0; i < histories_.size(); ++i) {
    std::ranges::copy(match_numbers(batch.encoded.list(cells[histories_[i].list]),
                                    cells[histories_[i].candidate]),
                      &batch.matches[(at * histories_.size() + i) * kMatchNumbers]);
  }
  batch.mask[at] = 1;
  if (!rows.origins.empty()) batch.origins[at] = rows.origins[row];
  for (int t = 0; t < tasks_; ++t) {
    const float label = rows.labels[row * tasks_ + t];
    if (std::isnan(label)) continue;
    batch.labels[t * capacity_ + at] = label;
    batch.weights[t * capacity_ + at] = rows.weights.empty() ? 1 : rows.weights[row];
  }
  batch.groups[at] = rows.groups.empty() ? 0 : rows.groups[row];
}

Batcher::Batcher(const pb::ModelSignature& signature, int64_t capacity)
    : slots_(signature, capacity), writer_(signature, capacity) {
  writer_.clear(next_);
}

bool Batcher::add(const Rows& rows, size_t window) {
  const std::optional<int64_t> at = slots_.take(rows.window_size(window));
  if (at) writer_.write(rows, window, last_start_ = *at, next_);
  return at.has_value();
}

void Batcher::hand_over(Batch& batch) {
  std::swap(batch, next_);
  slots_.clear();
  writer_.clear(next_);
}

}  // namespace clickmill
