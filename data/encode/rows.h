#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/keys.h"
#include "data/dataset/block_reader.h"
#include "data/kinds/kinds.h"
#include "proto/chunk.pb.h"
#include "proto/signature.pb.h"

namespace clickmill {

// Rows of a dataset, encoded as embedding keys. A window is a run of consecutive rows of one
// sequence, which a sequence model reads together.
struct Rows {
  size_t count = 0;
  // [rows, features]. A list feature has a range of `items` in place of a key.
  std::vector<Key> keys;
  std::vector<Key> items;
  std::vector<float> numbers;    // number_count() for each row.
  std::vector<float> labels;     // [rows, tasks]; kNoLabel where there is none.
  std::vector<float> weights;    // Empty if all are 1.
  std::vector<uint64_t> groups;  // Empty unless they are read. 0 is none.
  // Only for a SortedDataset: the first row of each window, and each row's number in the files.
  std::vector<uint32_t> window_starts;
  std::vector<uint64_t> origins;
  std::string kept;  // The KeptCells of a chunk of blocks.

  size_t size() const { return count; }

  // Without sequences, each row is a window.
  size_t windows() const { return origins.empty() ? size() : window_starts.size(); }
  size_t window_start(size_t window) const {
    if (origins.empty()) return window;
    return window < window_starts.size() ? window_starts[window] : size();
  }
  int64_t window_size(size_t window) const {
    return static_cast<int64_t>(window_start(window + 1) - window_start(window));
  }

  void prefetch(size_t window) const {
    const size_t features = keys.size() / size();
    const Key* row = &keys[window_start(window) * features];
    for (size_t f = 0; f < features; f += 8) __builtin_prefetch(row + f);
  }

  // Drops all but the first windows, which hold at least `rows` rows.
  void keep_first(size_t rows) {
    size_t window = 0;
    while (window < windows() && window_start(window) < rows) ++window;
    if (window == windows()) return;
    const size_t end = window_start(window);
    const auto cut = [&](auto&... each) { (each.resize(each.size() / count * end), ...); };
    cut(keys, numbers, labels, weights, groups, origins);
    if (!window_starts.empty()) window_starts.resize(window);
    count = end;
  }

  void clear() {
    count = 0;
    keys.clear();
    items.clear();
    numbers.clear();
    labels.clear();
    weights.clear();
    groups.clear();
    window_starts.clear();
    origins.clear();
  }

  std::span<const Key> list(Key range) const {
    return {items.data() + (range >> 32), range & UINT32_MAX};
  }
  // Copies in a list from another Rows, and returns the range of the copy.
  Key add_list(std::span<const Key> list) {
    items.insert(items.end(), list.begin(), list.end());
    return list_range(items.size() - list.size(), list.size());
  }
};

// Parses chunks into Rows under one signature, which it borrows.
class RowParser {
 public:
  explicit RowParser(const pb::ModelSignature& signature);

  // Replaces `rows`, and returns the bad rows that were skipped. Past data.max_bad_rows, it throws
  // an Error that names the file, the line and the column.
  pb::BadRows parse(const pb::Chunk& chunk, Rows& rows);
  // The same, but keeps the rows that are there.
  pb::BadRows append(const pb::Chunk& chunk, Rows& rows);
  // Appends one row. Bad input throws a CellError, and leaves spare keys, labels and numbers at the
  // end.
  void parse_row(const pb::Layout& layout, Cells cells, Rows& rows) const;

  // Appends the first of `rows` to `bytes`, for link_row().
  void pack_row(const Rows& rows, std::string& bytes) const;
  // Appends the rows that link_row() wrote.
  void unpack(std::string_view windows, Rows& rows) const;

 private:
  const pb::ModelSignature& signature_;
  std::vector<std::unique_ptr<Encoder>> encoders_;
  std::vector<Encoder::Run> runs_;             // Of neighbouring features of one kind.
  size_t numbers_;                             // Of a row.
  std::vector<int> with_numbers_;              // The features that give those.
  std::vector<std::pair<int, int>> parallel_;  // Pairs of histories.
  BlockReader reader_;
};

// The facts about a row that are known only once its sequence is sorted.
struct RowLink {
  bool starts_window;
  bool only_history;  // The next row sees this row's label, but no loss or metric does.
  float previous_label;
  uint64_t origin;  // Its number in the files.
};

// Appends a packed row to a chunk's windows, and returns its first task's label.
float link_row(const pb::ModelSignature& signature, std::string_view packed, const RowLink& link,
               std::string& windows);

// Throws for a cell that is not of its feature's kind. If the cell came from a file, the message
// says which setting to change.
[[noreturn]] void throw_wrong_kind(const pb::Layout& layout, const pb::Feature& feature,
                                   size_t column, Cell cell);

}  // namespace clickmill
