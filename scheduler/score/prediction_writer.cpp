#include "scheduler/score/prediction_writer.h"

#include "base/text/csv.h"

namespace clickmill {

PredictionWriter::PredictionWriter(const pb::Job& job, File out) : out_(std::move(out)) {
  form_.set_kept_columns(job.keep_size());
  form_.set_labels(std::max(1, job.prediction_names_size()));
  form_.set_verbatim(job.verbatim());
  if (job.prediction_names().empty()) return;
  std::vector<std::string> names(job.keep().begin(), job.keep().end());
  names.insert(names.end(), job.prediction_names().begin(), job.prediction_names().end());
  out_.write(csv_line(names));
}

void PredictionWriter::write(const pb::Predictions& chunk) {
  if (chunk.chunk() < chunks_written_) return;
  out_.write(chunk.text());
  changed_cells_ += chunk.changed_cells();
  ++chunks_written_;
}

}  // namespace clickmill
