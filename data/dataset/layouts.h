// A layout is all that a reader needs to know of one file: its form, and which column is what.
#pragma once

#include <string>
#include <vector>

#include "data/dataset/data_file.h"
#include "data/text/records.h"
#include "proto/chunk.pb.h"
#include "proto/schema.pb.h"

namespace clickmill {

// A file with no names has the columns of the log that the schema came from, with or without the
// label and the weight; but only if that log had none either, or a setting says so.
DataFile with_names(DataFile file, const pb::Schema& schema, bool with_label);

// Finds the schema's columns in each file, by name. `with_label` is false for prediction, when only
// a model of sequences reads labels, and takes those that there are. `group` names a column for
// per-group AUC, and `keep` those for `predict` to write.
std::vector<pb::Layout> bind_columns(const std::vector<DataFile>& files, const pb::Schema& schema,
                                     bool with_label, const std::string& group = "",
                                     const std::vector<std::string>& keep = {});

// Only the fields. One that the file lacks is an error, or with `partial` always missing.
pb::Layout bind_fields(const DataFile& file, const pb::Schema& schema, bool partial);

// For each of the file's own columns, whether anything reads it; all, until fields are bound.
std::vector<bool> columns_read(const pb::Layout& layout);

// The same files, for a glance at their rows: Parquet's row groups are too large to sample.
std::vector<pb::Layout> for_sampling(std::vector<pb::Layout> files);

inline bool reads_other_rows(const pb::Layout& layout) {
  return layout.selection().others_as_history() || layout.selection().others_for_repeats();
}

inline Dialect dialect_of(const pb::Layout& layout) {
  return {static_cast<char>(layout.separator()), layout.quoted()};
}

inline uint64_t end_of_rows(const pb::Layout& layout) {
  return layout.has_end_byte() ? layout.end_byte() : layout.stored_bytes();
}

// It is then read in order, as text.
inline void stream_if_parquet(pb::Layout& layout) {
  if (layout.parquet()) layout.set_streamed(true);
}

}  // namespace clickmill
