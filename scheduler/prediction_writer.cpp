#include "scheduler/prediction_writer.h"

#include "core/data/kept_cells.h"

namespace clickmill {

PredictionWriter::PredictionWriter(const pb::Job& job, File out)
    : out_(std::move(out)), kept_columns_(job.keep_size()) {
  if (kept_columns_ == 0) return;
  std::vector<std::string> names(job.keep().begin(), job.keep().end());
  names.push_back(job.prediction_name());
  out_.write(csv_line(names));
}

void PredictionWriter::write(std::string_view lines, std::string_view& kept) {
  std::string text;
  for (; !lines.empty(); ++next_row_) {
    const std::string_view line = take_line(lines);
    const std::string_view cells = KeptCells::next(kept);
    if (next_row_ < rows_written_) continue;
    cells.empty() ? text.append(kept_columns_, ',') : text.append(cells);
    text += line;
    ++rows_written_;
  }
  out_.write(text);
}

std::string with_bad_rows(std::string_view lines, const pb::BadRows& bad) {
  std::string text;
  uint64_t row = 0;
  for (const uint64_t place : bad.places()) {
    for (; row++ < place;) text += take_line(lines);
    text += kNoPrediction;
  }
  return text.append(lines);
}

}  // namespace clickmill
