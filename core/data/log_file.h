// What the first lines of a file say about it: its dialect, its columns and where its rows start.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/file.h"
#include "core/data/data_settings.h"
#include "core/data/records.h"
#include "proto/schema.pb.h"

namespace clickmill {

struct LogFile {
  pb::Layout layout;  // With no field or label bound yet.
  std::vector<std::string> columns;
  uint64_t header_line = 1;
  uint64_t fingerprint = 0;  // Of its first rows.
  size_t index = 0;          // Among the files that were opened with it.

  // Names match whatever their letter case, but an exact match wins.
  std::optional<int> find(std::string_view column) const;
  // The first that has a name: some tools write row numbers in front, under none.
  int naming_column() const { return columns.size() > 1 && columns[0].empty() ? 1 : 0; }
  // As find(), but a missing column is an error, which says what it was `wanted_for`.
  int require(std::string_view column, std::string_view wanted_for) const;
};

// The files that the patterns name, less those that hold no text.
std::vector<LogFile> open_log(const std::vector<std::string>& patterns,
                              const DataSettings& settings);

// Finds the schema's columns in each file, by name. `with_label` is false for prediction, when only
// a model of sequences reads labels, and takes those that there are.
std::vector<pb::Layout> bind_columns(const std::vector<LogFile>& files, const pb::Schema& schema,
                                     bool with_label);

// Whether `column` is one of the 13 counts of a file that has all of Criteo's columns.
bool is_criteo_count(const LogFile& file, int column);

inline Dialect dialect_of(const pb::Layout& layout) {
  return {static_cast<char>(layout.separator()), layout.quoted()};
}

}  // namespace clickmill
