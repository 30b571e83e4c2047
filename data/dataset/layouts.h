// Builds layouts. A pb::Layout is all that a reader needs to know about one file: its format, and
// which column holds each feature, the label and so on.
#pragma once

#include <string>
#include <vector>

#include "data/dataset/data_file.h"
#include "data/text/records.h"
#include "proto/chunk.pb.h"
#include "proto/signature.pb.h"

namespace clickmill {

// Finds the signature's columns in each file, by name. `with_label` is false for prediction; then
// only a sequence model reads labels, and they may be missing. `group` names a column for per-group
// AUC, and `keep` names the columns for `predict` to write. `partial` is as for bind_features().
std::vector<pb::Layout> bind_columns(const std::vector<DataFile>& files,
                                     const pb::ModelSignature& signature, bool with_label,
                                     const std::string& group = "",
                                     const std::vector<std::string>& keep = {},
                                     bool partial = false);

// Binds only the signature's features. A feature that the file lacks is an error, or with `partial`
// is read as always missing.
pb::Layout bind_features(const DataFile& file, const pb::ModelSignature& signature, bool partial);

// For each of the file's own columns, whether anything reads it. Until features are bound, all
// columns count as read.
std::vector<bool> columns_read(const pb::Layout& layout);

// The same files, with Parquet set to be read in order: its row groups are too large to
// sample.
std::vector<pb::Layout> for_sampling(std::vector<pb::Layout> files);

inline bool reads_other_rows(const pb::Layout& layout) {
  return layout.selection().others_as_history() || layout.selection().others_for_repeats();
}

inline Dialect dialect_of(const pb::Layout& layout) {
  return {static_cast<char>(layout.separator()), layout.quoted()};
}

// Whether a record of the file's text stands for no row, and so has no number.
inline bool is_no_row(std::string_view record, const pb::Layout& layout) {
  return is_filler(record, dialect_of(layout).separator, layout.header());
}

inline uint64_t end_of_rows(const pb::Layout& layout) {
  return layout.has_rows_end() ? layout.rows_end() : layout.stored_bytes();
}

inline void stream_if_parquet(pb::Layout& layout) {
  if (layout.parquet()) layout.set_streamed(true);
}

}  // namespace clickmill
