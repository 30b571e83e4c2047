#pragma once

#include <string>
#include <utility>
#include <vector>

#include "data/dataset/data_file.h"
#include "data/encode/rows.h"

namespace clickmill {

struct RequestRows {
  size_t count = 0;  // The number of rows in the request.
  Rows rows;         // For a sequence model, in windows and without duplicates.
  std::vector<std::pair<size_t, size_t>> repeats;  // (first row, its duplicate)
};

// Parses {"rows": [{"column": value, ...}]} as `predict` would read a file of the same rows. It
// borrows the signature, and any thread may use it.
class RequestReader {
 public:
  explicit RequestReader(const pb::ModelSignature& signature);

  // May modify `body`. Throws a bad-input error that names the row and the cause.
  RequestRows read(std::string& body) const;
  // The columns that a request can give.
  const std::vector<std::string>& columns() const { return file_.columns(); }

 private:
  class Reading;

  const pb::ModelSignature& signature_;
  RowParser parser_;
  DataFile file_;  // A stand-in data file that describes a request's columns.
  pb::Layout layout_;
};

}  // namespace clickmill
