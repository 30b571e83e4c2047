#pragma once

#include <string>
#include <vector>

#include "inference/row_encoder.h"

namespace clickmill {

struct Request {
  EncodedRows rows;           // With the context's columns, if there was one.
  std::optional<size_t> top;  // How many of the best rows are wanted, if not all.
};

// Parses {"rows": [{"column": value, ...}]} as `predict` would read a file of the same rows. It
// borrows the signature, and any thread may use it.
class RequestReader {
 public:
  explicit RequestReader(const pb::ModelSignature& signature);

  // May modify `body`. Throws a bad-input error that names the row and the cause.
  Request read(std::string& body) const;
  // The columns that a request can give.
  const std::vector<std::string>& columns() const { return encoder_.columns(); }

 private:
  class Reading;

  const pb::ModelSignature& signature_;
  RowEncoder encoder_;
  std::vector<int> never_missing_;  // The columns that every sampled training row had.
};

}  // namespace clickmill
