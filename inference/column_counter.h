#pragma once

#include <span>
#include <vector>

#include "data/batch/batch.h"
#include "metrics/tallies.h"
#include "proto/signature_facts.h"

namespace clickmill {

// Counts how often each column is missing, or has a value that the table has no row for. A rise in
// either is how a log that has changed since training shows.
class ColumnCounter {
 public:
  // It counts that `share` of the batches.
  explicit ColumnCounter(const pb::ModelSignature& signature, double share = 1);

  // `rows` has each table's rows for the batch's keys.
  void add(const Batch& batch, std::span<const KeyRows> rows);
  const CountsByColumn& counts() const { return counts_; }
  void clear();

 private:
  struct Field {
    int table;
    int position;  // Among the table's fields.
    Key missing;
  };

  EveryFew batches_;
  std::vector<Field> fields_;  // Of each column.
  CountsByColumn counts_;
};

}  // namespace clickmill
