// The text that `predict` prints: a probability for each row, or with --keep or several labels a
// table in CSV.
#pragma once

#include <string>
#include <string_view>

#include "proto/control.pb.h"

namespace clickmill {

inline constexpr std::string_view kNoPrediction = "nan\n";

inline std::string_view take_line(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find('\n') + 1);
  lines.remove_prefix(line.size());
  return line;
}

// The prediction lines of a chunk's good rows, with kNoPrediction inserted for each bad row.
std::string with_bad_rows(std::string_view lines, const pb::BadRows& bad);

// Puts each row's KeptCells, which are consumed from `kept`, before its line, and sets `out` to
// that.
void finish_lines(const pb::PredictionForm& form, std::string_view lines, std::string_view& kept,
                  pb::Predictions& out);

}  // namespace clickmill
