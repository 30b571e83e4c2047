#include <map>

#include "data/sequence/sorter.h"
#include "inference/prediction_lines.h"
#include "scheduler/score/scoring_passes.h"

namespace clickmill {
namespace {

// A repeated row was dropped so that it cannot see its own label. It gets the prediction of its
// first occurrence.
void predict_and_sort(ScoringPass& pass, PredictionWriter& out) {
  const SortedDataset& log = *pass.rows.sorted();
  Sorter sorter(temp_folder());
  const auto add = [&](uint64_t row, std::string_view line) {
    std::string record;
    append_in_order(record, row);
    sorter.add(record.append(line));
  };
  for (const uint64_t row : log.bad_rows().positions()) add(row, kNoPrediction);
  pass.on_results = [&](const pb::Report& report) {
    std::string_view lines = report.predictions().text();
    for (const uint64_t row : report.predictions().rows()) {
      const std::string_view line = take_line(lines);
      add(row, line);
      for (const uint64_t repeat : log.repeats_of(row)) add(repeat, line);
    }
  };
  pass.run("predicting");
  std::string text;
  std::string_view kept = log.kept();
  pb::Predictions piece;
  const auto write = [&] {
    finish_lines(out.form(), std::exchange(text, {}), kept, piece);
    out.write(piece);
    piece.set_chunk(piece.chunk() + 1);
  };
  sorter.finish([&](std::string_view record) {
    text += record.substr(sizeof(uint64_t));
    if (text.size() > (1 << 20)) write();
  });
  write();
}

void predict_in_order(ScoringPass& pass, PredictionWriter& out) {
  struct Unwritten {
    int worker;
    std::optional<pb::Predictions> lines;
  };
  std::map<uint64_t, Unwritten> unwritten;
  // A slow worker must not make the others' answers pile up. It is never held back itself, since it
  // may need another chunk to push the last batch of this one through its pipeline.
  pass.gate = [&](const Member& worker, const pb::Chunk& chunk) {
    constexpr int kChunksEach = 16;
    if (std::ssize(unwritten) >= int64_t{kChunksEach} * pass.cluster.workers() &&
        unwritten.begin()->second.worker != worker.id) {
      return false;
    }
    unwritten[chunk.id()].worker = worker.id;
    return true;
  };
  pass.on_results = [&](pb::Report& report) {
    if (!report.has_predictions()) return;
    Unwritten& chunk = unwritten.at(report.predictions().chunk());
    chunk.lines = std::move(*report.mutable_predictions());
    for (; !unwritten.empty() && unwritten.begin()->second.lines;
         unwritten.erase(unwritten.begin()))
      out.write(*unwritten.begin()->second.lines);
  };
  pass.run("predicting");
}

}  // namespace

CountsByColumn predict(Cluster& cluster, const Dataset& rows, PredictionWriter& out, RunLog& log) {
  ScoringPass pass{.cluster = cluster, .rows = rows, .log = log, .predictions = &out};
  rows.sorted() != nullptr ? predict_and_sort(pass, out) : predict_in_order(pass, out);
  return pass.columns;
}

}  // namespace clickmill
