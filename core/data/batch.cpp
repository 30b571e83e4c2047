#include "core/data/batch.h"

#include <algorithm>
#include <bit>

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

bool has_lists(const pb::Schema& schema) {
  return std::ranges::count(schema.fields(), pb::Field::LIST, &pb::Field::kind) > 0;
}

Batcher::Batcher(const pb::Schema& schema, int64_t capacity)
    : capacity_(capacity), fields_(schema.fields_size()) {
  for (int f = 0; f < fields_; ++f) {
    if (schema.fields(f).kind() == pb::Field::LIST) list_fields_.push_back(f);
  }
}

void Batcher::add(const Rows& rows, size_t row) {
  const Key* cells = &rows.cells[row * fields_];
  const size_t start = held_.cells.size();
  held_.cells.insert(held_.cells.end(), cells, cells + fields_);
  held_.labels.push_back(rows.labels[row]);
  for (const int f : list_fields_) {
    const size_t first = held_.items.size();
    const std::span<const Key> items = rows.list(cells[f]);
    held_.items.insert(held_.items.end(), items.begin(), items.end());
    held_.cells[start + f] = held_.list_cell(first);
  }
}

void Batcher::finish(Batch& batch) {
  const int64_t rows = size();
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
    if (!list_fields_.empty())
      batch.offsets.push_back(static_cast<int32_t>(index - batch.index.data()));
  };
  end_cell();
  for (int f = 0; f < fields_; ++f) {
    numbering.start_field(rare_key(f));
    batch.keys.field_starts.push_back(numbering.field_start);
    const bool is_list = std::ranges::binary_search(list_fields_, f);
    const Key* cell = held_.cells.data() + f;
    for (int64_t row = 0; row < capacity_; ++row, end_cell()) {
      if (row >= rows) {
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

  batch.rows = rows;
  batch.labels = held_.labels;
  batch.labels.resize(capacity_, 0);
  batch.weights.assign(rows, 1);
  batch.weights.resize(capacity_, 0);
  held_.clear();
}

}  // namespace clickmill
