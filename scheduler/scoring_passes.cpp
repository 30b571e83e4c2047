#include "scheduler/scoring_passes.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/data/sorter.h"
#include "core/metrics/metrics.h"
#include "scheduler/chunk_feed.h"
#include "scheduler/dealer.h"

namespace clickmill {
namespace {

struct ScoringPass {
  Cluster& cluster;
  const Log& rows;
  RunLog& log;
  // Whether the worker may have the chunk now.
  std::function<bool(const Member&, const pb::Chunk&)> gate;
  std::function<void(pb::Predictions&)> on_predictions;

  std::vector<pb::Done> run(pb::Job::Task task, const std::string& title) const {
    if (cluster.workers() == 0) throw Setback("no worker is left");
    log.begin_pass(title, false);
    // A chunk ends a batch, so it holds several, and few of them are short.
    const int64_t least_rows = (rows.sorted() ? 4 : 2) * cluster.tower().scoring_rows();
    ChunkFeed feed(rows.chunks(rows.chunk_rows(least_rows, cluster.workers()), std::nullopt));
    const auto deal_to = [&](const Member& worker, int /*place*/) -> std::optional<pb::Deal> {
      pb::Deal deal;
      if (feed.peek() == nullptr) return deal;
      if (gate && !gate(worker, *feed.peek())) return std::nullopt;
      *deal.mutable_chunk() = feed.take();
      return deal;
    };
    const auto on_report = [&](const Member& /*worker*/, pb::Report& report) {
      if (report.has_progress()) log.advance(report.progress());
      if (report.has_predictions() && on_predictions) on_predictions(*report.mutable_predictions());
    };
    const auto on_loss = [](const Member& worker) {
      throw Setback("the pass needs the rows of " + worker.name());
    };
    pb::Pass pass;
    pass.set_task(task);
    std::vector<pb::Done> answers =
        run_pass(cluster.members(), pass, deal_to, {on_report, on_loss});
    log.end_pass();
    return answers;
  }
};

void predict_and_sort(ScoringPass pass, File& out) {
  Sorter sorter(std::filesystem::temp_directory_path());
  pass.on_predictions = [&](const pb::Predictions& predictions) {
    std::string_view lines = predictions.text();
    for (const uint64_t row : predictions.rows()) {
      const std::string_view line = lines.substr(0, lines.find('\n') + 1);
      lines.remove_prefix(line.size());
      std::string record;
      append_in_order(record, row);
      sorter.add(record.append(line));
    }
  };
  pass.run(pb::Job::PREDICT, "predicting");
  std::string text;
  sorter.finish([&](std::string_view record) {
    text += record.substr(sizeof(uint64_t));
    if (text.size() > (1 << 20)) out.write(std::exchange(text, {}));
  });
  out.write(text);
}

void predict_in_order(ScoringPass pass, File& out, uint64_t& lines) {
  struct Unwritten {
    int worker;
    std::optional<std::string> text;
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
  uint64_t to_skip = lines;
  pass.on_predictions = [&](pb::Predictions& predictions) {
    unwritten.at(predictions.chunk()).text = std::move(*predictions.mutable_text());
    for (; !unwritten.empty() && unwritten.begin()->second.text;
         unwritten.erase(unwritten.begin())) {
      std::string_view text = *unwritten.begin()->second.text;
      for (; to_skip > 0 && !text.empty(); --to_skip) text.remove_prefix(text.find('\n') + 1);
      out.write(text);
      lines += std::ranges::count(text, '\n');
    }
  };
  pass.run(pb::Job::PREDICT, "predicting");
}

}  // namespace

pb::Scores evaluate(Cluster& cluster, const Log& rows, const std::string& title, RunLog& log) {
  Metrics metrics;
  for (const pb::Done& done : ScoringPass{cluster, rows, log}.run(pb::Job::EVAL, title))
    metrics.merge(done.metrics());
  pb::Scores scores = metrics.scores();
  if (scores.rows() == 0) throw bad_input("the files to score have no rows with a label");
  return scores;
}

void predict(Cluster& cluster, const Log& rows, File& out, uint64_t& lines, RunLog& log) {
  rows.sorted() ? predict_and_sort({cluster, rows, log}, out)
                : predict_in_order({cluster, rows, log}, out, lines);
}

}  // namespace clickmill
