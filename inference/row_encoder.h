#pragma once

#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "data/dataset/data_file.h"
#include "data/frames/frame.h"
#include "data/sequence/sequences.h"

namespace clickmill {

// Rows that a caller gave, ready for batches.
struct EncodedRows {
  size_t count = 0;  // How many were given.
  Rows rows;         // For a sequence model, in windows and without duplicates.
  std::vector<std::pair<size_t, size_t>> repeats;  // (first row, its duplicate)
  std::vector<bool> shared;  // With a context: for each feature, whether all rows are alike in it.

  // Where one of `rows` was among those that were given.
  size_t position_of(size_t row) const { return rows.origins.empty() ? row : rows.origins[row]; }
  void copy_to_repeats(std::span<float> predictions) const {
    for (const auto& [first, repeat] : repeats) {
      const size_t each = predictions.size() / count;
      std::copy_n(&predictions[first * each], each, &predictions[repeat * each]);
    }
  }
};

// Encodes rows that are in memory, as `predict` would a file of the same rows. It borrows the
// signature, and any thread may use it.
class RowEncoder {
 public:
  explicit RowEncoder(const pb::ModelSignature& signature);

  // Each row has a cell for each of these columns, in this order.
  const std::vector<std::string>& columns() const { return file_.columns(); }
  std::optional<int> find(std::string_view column) const { return file_.find(column); }
  bool is_list(int column) const { return file_.shape_of(column) == ColumnShape::kList; }
  const pb::Layout& layout() const { return layout_; }
  // For rows that have a frame's columns instead. Throws if one of the model's is not there, unless
  // it is among those `elsewhere`.
  pb::Layout layout_of(const Frame& frame, const Frame* elsewhere = nullptr) const;

  // For a column of durations. Throws if the model reads it, and not in seconds.
  void refuse_if_ticks(std::string_view column) const;

  // One set of rows. Those of a sequence model are each other's history.
  class Encoding {
   public:
    explicit Encoding(const RowEncoder& encoder) : Encoding(encoder, encoder.layout_) {}
    // It borrows the layout.
    Encoding(const RowEncoder& encoder, const pb::Layout& layout);

    // Throws a CellError for a cell that cannot be read.
    void add(Cells cells);
    size_t count() const { return result_.count; }
    EncodedRows finish();

   private:
    void add_to_sequence(Cells cells);

    const RowEncoder& encoder_;
    const pb::Layout& layout_;
    EncodedRows result_;
    // For sequences.
    pb::Layout of_records_;
    RecordMaker records_;
    std::vector<std::string> sorted_;
    absl::flat_hash_map<uint64_t, size_t> firsts_;
  };

  // For a column that either all rows must have, or none.
  static CellError given_in_some_rows(const std::string& column);

 private:
  const pb::ModelSignature& signature_;
  RowParser parser_;
  DataFile file_;  // The columns, as a file with no path.
  pb::Layout layout_;
};

}  // namespace clickmill
