#include "core/data/batch.h"

#include <algorithm>
#include <bit>

#include "proto/schema_facts.h"

namespace clickmill {
namespace {

// Numbers the distinct keys of each field in turn, in an open-addressed table. A slot that holds an
// earlier field's number counts as empty, so the table is cleared only once for a batch.
struct Numbering {
  int32_t* slots;
  size_t mask;
  Key* keys;
  uint32_t* counts;
  int32_t field_start = 0;
  int32_t size = 0;

  void start_field(Key rare) {
    field_start = size;
    keys[size] = rare;
    counts[size++] = KeySet::kMostSightings;
  }

  // Whether a key is new is a coin toss, so that is settled without a branch.
  int32_t number(Key key) {
    keys[size] = key;
    counts[size] = 0;
    for (size_t slot = key & mask;; slot = (slot + 1) & mask) {
      const int32_t held = slots[slot];
      const int32_t is_new = held <= field_start ? 1 : 0;
      const int32_t id = held + is_new * (size - held);
      if (keys[id] != key) [[unlikely]]
        continue;
      slots[slot] = id;
      size += is_new;
      ++counts[id];
      return id;
    }
  }
};

}  // namespace

Batcher::Batcher(const pb::Schema& schema, int64_t capacity)
    : capacity_(capacity),
      window_(window_of(schema)),
      fields_(schema.fields_size()),
      numbers_(plain_number_count(schema)) {
  for (int f = 0; f < fields_; ++f) {
    if (schema.fields(f).kind() == pb::Field::LIST) list_fields_.push_back(f);
  }
  held_.cells.resize(capacity * fields_);
  reset();
}

void Batcher::reset() {
  next_.rows = 0;
  for (auto* each : {&next_.labels, &next_.weights, &next_.mask, &next_.continues}) {
    each->assign(capacity_, 0);
  }
  next_.numbers.assign(capacity_ * numbers_, 0);
  next_.origins.resize(capacity_);
  held_.items.clear();
  lane_rows_.assign(capacity_ / window_, 0);
  first_open_lane_ = 0;
}

bool Batcher::add(const Rows& rows, size_t window) {
  const size_t first = rows.window_start(window);
  const auto count = static_cast<int64_t>(rows.window_start(window + 1) - first);
  size_t lane = first_open_lane_;
  while (lane < lane_rows_.size() && lane_rows_[lane] + count > window_) ++lane;
  if (lane == lane_rows_.size()) return false;
  const int64_t start = static_cast<int64_t>(lane) * window_ + lane_rows_[lane];
  for (int64_t i = 0; i < count; ++i) {
    place(rows, first + i, start + i);
    next_.continues[start + i] = i > 0 ? 1 : 0;
  }
  next_.rows += count;
  lane_rows_[lane] += count;
  while (first_open_lane_ < lane_rows_.size() && lane_rows_[first_open_lane_] == window_) {
    ++first_open_lane_;
  }
  return true;
}

void Batcher::place(const Rows& rows, size_t row, int64_t at) {
  Key* cells = &held_.cells[at * fields_];
  std::copy_n(&rows.cells[row * fields_], fields_, cells);
  for (const int f : list_fields_) cells[f] = held_.add_list(rows.list(cells[f]));
  std::copy_n(rows.numbers.data() + row * numbers_, numbers_, next_.numbers.data() + at * numbers_);
  next_.mask[at] = 1;
  if (!rows.origins.empty()) next_.origins[at] = rows.origins[row];
  if (std::isnan(rows.labels[row])) return;
  next_.labels[at] = rows.labels[row];
  next_.weights[at] = 1;
}

void Batcher::finish(Batch& batch) {
  number_keys();
  std::swap(batch, next_);
  reset();
}

void Batcher::number_keys() {
  Batch& batch = next_;
  const size_t most_items = capacity_ * fields_ + held_.items.size();
  slots_.assign(std::bit_ceil(4 * (capacity_ + held_.items.size())), 0);
  distinct_.resize(most_items + fields_ + 1);
  counts_.resize(distinct_.size());
  batch.index.resize(most_items);
  batch.offsets.clear();
  batch.keys.field_starts.clear();

  Numbering numbering{slots_.data(), slots_.size() - 1, distinct_.data(), counts_.data()};
  int32_t* index = batch.index.data();
  const auto end_cell = [&] {
    if (!list_fields_.empty()) {
      batch.offsets.push_back(static_cast<int32_t>(index - batch.index.data()));
    }
  };
  end_cell();
  for (int f = 0; f < fields_; ++f) {
    numbering.start_field(rare_key(f));
    batch.keys.field_starts.push_back(numbering.field_start);
    const bool is_list = std::ranges::binary_search(list_fields_, f);
    const Key* cell = held_.cells.data() + f;
    for (int64_t row = 0; row < capacity_; ++row, end_cell()) {
      if (batch.mask[row] == 0) {
        *index++ = numbering.field_start;
      } else if (is_list) {
        for (const Key item : held_.list(cell[row * fields_])) *index++ = numbering.number(item);
      } else {
        *index++ = numbering.number(cell[row * fields_]);
      }
    }
  }
  batch.index.resize(index - batch.index.data());
  batch.keys.field_starts.push_back(numbering.size);
  batch.keys.keys.assign(distinct_.begin(), distinct_.begin() + numbering.size);
  batch.keys.sightings.resize(numbering.size);
  std::transform(counts_.begin(), counts_.begin() + numbering.size, batch.keys.sightings.begin(),
                 [](uint32_t count) { return std::min<uint32_t>(count, KeySet::kMostSightings); });
}

}  // namespace clickmill
