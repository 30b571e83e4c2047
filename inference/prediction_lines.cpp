#include "inference/prediction_lines.h"

#include "base/text/csv.h"
#include "data/dataset/kept_cells.h"

namespace clickmill {

std::string with_bad_rows(std::string_view lines, const pb::BadRows& bad) {
  std::string text;
  uint64_t row = 0;
  for (const uint64_t place : bad.positions()) {
    for (; row++ < place;) text += take_line(lines);
    text += kNoPrediction;
  }
  return text.append(lines);
}

void finish_lines(const pb::PredictionForm& form, std::string_view lines, std::string_view& kept,
                  pb::Predictions& out) {
  std::string text;
  uint64_t changed = 0;
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    for (size_t column = 0; column < form.kept_columns(); ++column) {
      const std::string_view cell = KeptCells::next(kept);
      changed += !form.verbatim() && is_formula(cell) ? 1 : 0;
      text.append(csv_cell(std::string(cell), form.verbatim())) += ',';
    }
    for (size_t label = 1; label < form.labels() && line == kNoPrediction; ++label) text += "nan,";
    text += line;
  }
  out.set_text(std::move(text));
  out.set_changed_cells(changed);
}

}  // namespace clickmill
