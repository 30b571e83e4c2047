#include "inference/column_counter.h"

#include <algorithm>

namespace clickmill {

ColumnCounter::ColumnCounter(const pb::ModelSignature& signature, double share) : batches_(share) {
  const std::vector<TableFields> tables = fields_by_table(signature);
  for (int f = 0; f < signature.features_size(); ++f) {
    const pb::Feature& feature = signature.features(f);
    // Of a column's two features, the companion is the finer.
    if (!kind_of(feature).has_column || kind_of(feature).companion != nullptr) continue;
    fields_.push_back({static_cast<int>(feature.table()), tables[feature.table()].position_of(f),
                       encoder_of(feature)->missing_key()});
    counts_.Add()->set_column(feature.name());
  }
}

void ColumnCounter::add(const Batch& batch, std::span<const KeyRows> rows) {
  if (!batches_.take()) return;
  const size_t slots = batch.mask.size();
  for (int column = 0; column < counts_.size(); ++column) {
    const auto [table, position, missing_key] = fields_[column];
    const auto& [index, offsets] = batch.cell_keys[table];
    const Key* keys = batch.keys[table].keys.data();
    const uint8_t* found = rows[table].found.data();
    double missing = 0;
    double unseen = 0;
    // Whether a key is missing or unseen is a coin toss, so there is no branch on either.
    const auto count = [&, own_missing = missing_key](std::span<const int32_t> items, double each) {
      int missing_items = 0;
      int unseen_items = 0;
      for (const int32_t item : items) {
        missing_items += static_cast<int>(keys[item] == own_missing);
        unseen_items += static_cast<int>(keys[item] != own_missing) & (found[item] ^ 1);
      }
      missing += each * missing_items;
      unseen += each * unseen_items;
    };
    const bool at_once = offsets.empty() && std::cmp_equal(batch.rows, slots);
    if (at_once) count(std::span(index).subspan(position * slots, slots), 1);
    for (size_t at = 0, cell = position * slots; at < slots && !at_once; ++at, ++cell) {
      if (batch.mask[at] == 0) continue;
      const size_t items = offsets.empty() ? 1 : offsets[cell + 1] - offsets[cell];
      missing += items == 0 ? 1 : 0;
      if (items == 0) continue;
      count(std::span(index).subspan(offsets.empty() ? cell : offsets[cell], items),
            1 / static_cast<double>(items));
    }
    add_to(counts_[column], static_cast<double>(batch.rows), missing, unseen);
  }
}

void ColumnCounter::clear() { scale(counts_, 0); }

}  // namespace clickmill
