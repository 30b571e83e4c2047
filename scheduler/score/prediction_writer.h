#pragma once

#include <string>
#include <string_view>

#include "base/os/file.h"
#include "proto/control.pb.h"

namespace clickmill {

inline constexpr std::string_view kNoPrediction = "nan\n";

inline std::string_view take_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n') + 1);
  lines.remove_prefix(line.size());
  return line;
}

// What `predict` prints: a probability for each row, or with --keep or several labels a table in
// CSV.
class PredictionWriter {
 public:
  PredictionWriter(const pb::Job& job, File out);

  // After a rollback, rows arrive again from the first, and those already written are skipped.
  void start_again() { next_row_ = 0; }
  // `lines` has a line for each of the next rows. Their KeptCells are consumed from `kept`.
  void write(std::string_view lines, std::string_view& kept);
  // How many cells got a leading apostrophe, so that a spreadsheet does not take them for formulas.
  uint64_t changed_cells() const { return changed_cells_; }

 private:
  File out_;
  size_t kept_columns_;
  int labels_;
  bool verbatim_;
  uint64_t changed_cells_ = 0;
  uint64_t next_row_ = 0;
  uint64_t rows_written_ = 0;
};

// The prediction lines of a chunk's good rows, with kNoPrediction inserted for each bad row.
std::string with_bad_rows(std::string_view lines, const pb::BadRows& bad);

}  // namespace clickmill
