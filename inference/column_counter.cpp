#include "inference/column_counter.h"

#include <algorithm>

namespace clickmill {

ColumnCounter::ColumnCounter(const pb::ModelSignature& signature, double share) : batches_(share) {
  const std::vector<TableFields> tables = fields_by_table(signature);
  for (int f = 0; f < signature.features_size(); ++f) {
    const pb::Feature& feature = signature.features(f);
    // Of a column's two features, the companion is the finer.
    if (!kind_of(feature).has_column || kind_of(feature).companion != nullptr) continue;
    const std::vector<int>& features = tables[feature.table()].features;
    fields_.push_back({static_cast<int>(feature.table()),
                       static_cast<int>(std::ranges::find(features, f) - features.begin()),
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
    double missing = 0;
    double unseen = 0;
    for (size_t at = 0, cell = position * slots; at < slots; ++at, ++cell) {
      if (batch.mask[at] == 0) continue;
      const size_t first = offsets.empty() ? cell : offsets[cell];
      const size_t end = offsets.empty() ? cell + 1 : offsets[cell + 1];
      const double part = end == first + 1 ? 1 : 1 / static_cast<double>(end - first);
      for (size_t item = first; item < end; ++item) {
        const bool is_missing = batch.keys[table].keys[index[item]] == missing_key;
        missing += is_missing ? part : 0;
        unseen += !is_missing && rows[table].found[index[item]] == 0 ? part : 0;
      }
    }
    add_to(counts_[column], static_cast<double>(batch.rows), missing, unseen);
  }
}

void ColumnCounter::clear() { scale(counts_, 0); }

}  // namespace clickmill
