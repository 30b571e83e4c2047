// Formats in which each line names the cells that it has: JSON lines, libsvm and libffm.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/cell.h"
#include "proto/chunk.pb.h"

namespace clickmill {

// Gives each line a cell for every column of one layout.
class LineSplitter {
 public:
  virtual ~LineSplitter() = default;
  // The cells last until the next call. Throws a CellError for a line that cannot be read.
  virtual Cells split(std::string_view line) = 0;
};

// The columns that the first lines of such a file show.
struct NamedColumns {
  std::vector<std::string> names;
  std::vector<ColumnShape> shapes;

  void add(std::string name, ColumnShape shape) {
    names.push_back(std::move(name));
    shapes.push_back(shape);
  }
};

using TextLines = std::vector<std::string_view>;

bool is_json_line(std::string_view line);
NamedColumns json_columns(const TextLines& lines);
// `read` says which columns anything reads. Others may hold what no cell can.
std::unique_ptr<LineSplitter> json_splitter(const pb::Layout& layout, std::vector<bool> read);

// Without `labelled`, lines need not start with a label.
bool are_sparse_lines(const TextLines& lines, bool labelled);
NamedColumns sparse_columns(const TextLines& lines);
std::unique_ptr<LineSplitter> sparse_splitter(const pb::Layout& layout);

// Two formats that look like those, and are not read. The second is `1 age:0.5 site:1`.
bool are_vowpal_wabbit_lines(const TextLines& lines);
bool are_named_sparse_lines(const TextLines& lines);

}  // namespace clickmill
