#include "core/data/batch.h"

#include <algorithm>

#include "proto/schema_facts.h"

namespace clickmill {
Batcher::Batcher(const pb::Schema& schema, int64_t capacity)
    : capacity_(capacity),
      window_(window_of(schema)),
      fields_(schema.fields_size()),
      numbers_(plain_number_count(schema)) {
  for (int f = 0; f < fields_; ++f) {
    if (schema.fields(f).kind() == pb::Field::LIST) list_fields_.push_back(f);
  }
  reset();
}

void Batcher::reset() {
  next_.rows = 0;
  for (auto* each : {&next_.labels, &next_.weights, &next_.mask, &next_.continues}) {
    each->assign(capacity_, 0);
  }
  next_.numbers.assign(capacity_ * numbers_, 0);
  next_.origins.resize(capacity_);
  next_.groups.resize(capacity_);
  next_.cells.cells.resize(capacity_ * fields_);
  next_.cells.items.clear();
  lane_rows_.assign(capacity_ / window_, 0);
  first_open_lane_ = 0;
}

bool Batcher::add(const Rows& rows, size_t window) {
  const size_t first = rows.window_start(window);
  const auto count = static_cast<int64_t>(rows.window_start(window + 1) - first);
  size_t lane = first_open_lane_;
  while (lane < lane_rows_.size() && lane_rows_[lane] + count > window_) ++lane;
  if (lane == lane_rows_.size()) return false;
  last_start_ = static_cast<int64_t>(lane) * window_ + lane_rows_[lane];
  for (int64_t i = 0; i < count; ++i) {
    place(rows, first + i, last_start_ + i);
    next_.continues[last_start_ + i] = i > 0 ? 1 : 0;
  }
  next_.rows += count;
  lane_rows_[lane] += count;
  while (first_open_lane_ < lane_rows_.size() && lane_rows_[first_open_lane_] == window_) {
    ++first_open_lane_;
  }
  return true;
}

void Batcher::place(const Rows& rows, size_t row, int64_t at) {
  Key* cells = &next_.cells.cells[at * fields_];
  std::copy_n(&rows.cells[row * fields_], fields_, cells);
  for (const int f : list_fields_) cells[f] = next_.cells.add_list(rows.list(cells[f]));
  std::copy_n(rows.numbers.data() + row * numbers_, numbers_, next_.numbers.data() + at * numbers_);
  next_.mask[at] = 1;
  if (!rows.origins.empty()) next_.origins[at] = rows.origins[row];
  if (std::isnan(rows.labels[row])) return;
  next_.labels[at] = rows.labels[row];
  next_.weights[at] = rows.weights.empty() ? 1 : rows.weights[row];
  next_.groups[at] = rows.groups.empty() ? 0 : rows.groups[row];
}

void Batcher::hand_over(Batch& batch) {
  std::swap(batch, next_);
  reset();
}

}  // namespace clickmill
