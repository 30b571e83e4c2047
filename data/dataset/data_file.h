// One file of a dataset, as its first bytes describe it: its format, its columns and where its rows
// start.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/os/file.h"
#include "data/cells/cell.h"
#include "data/data_settings.h"
#include "data/text/line_splitter.h"
#include "proto/chunk.pb.h"
#include "proto/signature.pb.h"

namespace clickmill {

// A dataset of this many stored bytes is held in memory while it is shuffled anyway. Streaming it
// makes the order of rows, and so the model, the same whatever the format of the files.
inline constexpr uint64_t kSmallDataset = 64 << 20;

class DataFile {
 public:
  pb::Layout layout;  // With no feature or label bound yet.
  std::string compression;
  uint64_t header_line = 1;
  // Title lines above the table.
  int titles = 0;
  bool named = true;  // If not, its columns are column1, column2 and so on.
  bool has_header = true;
  bool named_by_user = false;
  bool said_to_be_headerless = false;  // By a setting, rather than by a guess.
  bool numbered_names = false;  // The header is 0, 1, 2, as pandas writes for columns with no name.
  std::map<int, int>
      label_like;  // The columns that could be a label, and how many cells show that.
  std::vector<ColumnShape> shapes;  // Empty for delimited text.
  uint64_t fingerprint = 0;         // A hash of the first rows.
  bool repetitive = false;  // Whether those are so alike that another log may start with them too.
  uint64_t first_row = 0;   // These two are set if the file is cut by position.
  std::optional<uint64_t> end_row;
  size_t index = 0;  // Among the files that were opened with it.

  // The file's own columns, then partition columns from folder names such as dt=2024-01-07.
  const std::vector<std::string>& columns() const { return columns_; }
  // Names the file's own columns.
  void set_columns(std::vector<std::string> names);
  // The same for a file whose lines name their cells.
  void set_named_columns(NamedColumns columns);
  ColumnShape shape_of(int column) const {
    return column < std::ssize(shapes) ? shapes[column] : ColumnShape::kSingle;
  }

  // Names match whatever their letter case, but an exact match wins.
  std::optional<int> find(std::string_view column) const;
  // As find(), but a missing column is an error, which says what it was `wanted_for`. It suggests a
  // similar name, but none that `known` has.
  int require(std::string_view column, std::string_view wanted_for,
              const pb::ModelSignature& known = pb::ModelSignature::default_instance()) const;
  // The first column that has a name: some tools write an unnamed column of row numbers first.
  int naming_column() const { return columns_.size() > 1 && columns_[0].empty() ? 1 : 0; }
  // "file:line:column" of a column's name.
  std::string location_of(int column = 0) const;

 private:
  std::vector<std::string> columns_;
  std::unordered_multimap<std::string, int> by_lower_case_;
};

// Opens the files that the patterns name, skipping blank ones. `known` is the signature of the
// model that will read them, if there is such a model.
std::vector<DataFile> open_data_files(const std::vector<std::string>& patterns,
                                      const DataSettings& settings,
                                      const pb::ModelSignature& known = pb::ModelSignature());

}  // namespace clickmill
