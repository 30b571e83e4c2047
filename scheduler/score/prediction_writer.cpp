#include "scheduler/score/prediction_writer.h"

#include "base/text/csv.h"
#include "data/dataset/kept_cells.h"

namespace clickmill {

PredictionWriter::PredictionWriter(const pb::Job& job, File out)
    : out_(std::move(out)),
      kept_columns_(job.keep_size()),
      labels_(std::max(1, job.prediction_names_size())),
      verbatim_(job.verbatim()) {
  if (job.prediction_names().empty()) return;
  std::vector<std::string> names(job.keep().begin(), job.keep().end());
  names.insert(names.end(), job.prediction_names().begin(), job.prediction_names().end());
  out_.write(csv_line(names));
}

void PredictionWriter::write(std::string_view lines, std::string_view& kept) {
  std::string text;
  for (; !lines.empty(); ++next_row_) {
    const std::string_view line = take_line(lines);
    const bool is_new = next_row_ == rows_written_;
    for (size_t column = 0; column < kept_columns_; ++column) {
      const std::string_view cell = KeptCells::next(kept);
      if (!is_new) continue;
      changed_cells_ += !verbatim_ && is_formula(cell) ? 1 : 0;
      text.append(csv_cell(std::string(cell), verbatim_)) += ',';
    }
    if (!is_new) continue;
    for (int label = 1; label < labels_ && line == kNoPrediction; ++label) text += "nan,";
    text += line;
    ++rows_written_;
  }
  out_.write(text);
}

std::string with_bad_rows(std::string_view lines, const pb::BadRows& bad) {
  std::string text;
  uint64_t row = 0;
  for (const uint64_t place : bad.positions()) {
    for (; row++ < place;) text += take_line(lines);
    text += kNoPrediction;
  }
  return text.append(lines);
}

}  // namespace clickmill
