#pragma once

#include <string>
#include <utility>
#include <vector>

#include "data/dataset/data_file.h"
#include "data/encode/rows.h"

namespace clickmill {

struct RequestRows {
  size_t count = 0;  // As they were sent.
  Rows rows;         // For a model of sequences, in windows and less the repeats.
  std::vector<std::pair<size_t, size_t>> repeats;  // A row, and one that repeats it.
};

// Reads {"rows": [{"column": value, ...}]} as `predict` would read a file of the same rows. It
// borrows the schema, and any thread may use it.
class RequestReader {
 public:
  explicit RequestReader(const pb::Schema& schema);

  // It may change `body`. Throws bad input, with the row and the cause.
  RequestRows read(std::string& body) const;
  // Those that a request can give.
  const std::vector<std::string>& columns() const { return file_.columns(); }

 private:
  class Reading;

  const pb::Schema& schema_;
  RowParser parser_;
  DataFile file_;  // As which a request is read.
  pb::Layout layout_;
};

}  // namespace clickmill
