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

// What `predict` prints: a probability for each row, or with --keep a table in CSV.
class PredictionWriter {
 public:
  PredictionWriter(const pb::Job& job, File out);

  // The rows come again from the first, and those that are written already are passed over.
  void start_again() { next_row_ = 0; }
  // `lines` has one for each of the next rows. It takes their KeptCells off `kept`.
  void write(std::string_view lines, std::string_view& kept);
  // Those that got an apostrophe.
  uint64_t changed_cells() const { return changed_cells_; }

 private:
  File out_;
  size_t kept_columns_;
  bool verbatim_;
  uint64_t changed_cells_ = 0;
  uint64_t next_row_ = 0;
  uint64_t rows_written_ = 0;
};

// The lines of a chunk's good rows, with one in the place of each bad row.
std::string with_bad_rows(std::string_view lines, const pb::BadRows& bad);

}  // namespace clickmill
