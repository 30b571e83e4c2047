#include "scheduler/scoring_passes.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/data/bad_rows.h"
#include "core/data/sorter.h"
#include "core/metrics/group_auc.h"
#include "core/metrics/metrics.h"
#include "core/metrics/tallies.h"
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
  std::function<void(pb::Report&)> on_results;
  pb::BadRowTally bad_rows = rows.first_tally();

  std::vector<pb::Done> run(pb::Job::Task task, const std::string& title) {
    if (cluster.workers() == 0) throw Setback("no worker is left");
    log.begin_pass(title, false, rows.endless() != nullptr ? std::nullopt : std::optional(0.0));
    // A chunk ends a batch, so it holds several, and few of them are short.
    const int64_t least_rows = (rows.sorted() != nullptr ? 4 : 2) * cluster.tower().scoring_rows();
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
      if (report.has_bad_rows()) rows.count_bad_rows(report.bad_rows(), bad_rows);
      on_results(report);
    };
    const auto on_loss = [](const Member& worker) {
      throw Setback("the pass needs the rows of " + worker.name());
    };
    pb::Pass pass;
    pass.set_task(task);
    constexpr double kProfiledRows = 200'000;
    pass.set_profiled_share(rows.endless() != nullptr ? 1 : kProfiledRows / rows.rows());
    std::vector<pb::Done> answers =
        run_pass(cluster.members(), pass, deal_to, {on_report, on_loss});
    log.end_pass();
    if (bad_rows.rows() > 0) log.say(describe(bad_rows));
    return answers;
  }
};

struct GroupedRow {
  uint64_t group;
  float logit;
  float signed_weight;  // Positive for a click.
};

// A repeated row was dropped so that it cannot see its own label, and has its first's prediction.
void predict_and_sort(ScoringPass pass, PredictionWriter& out) {
  const SortedLog& log = *pass.rows.sorted();
  Sorter sorter(std::filesystem::temp_directory_path());
  const auto add = [&](uint64_t row, std::string_view line) {
    std::string record;
    append_in_order(record, row);
    sorter.add(record.append(line));
  };
  for (const uint64_t row : log.bad_rows().places()) add(row, kNoPrediction);
  pass.on_results = [&](const pb::Report& report) {
    std::string_view lines = report.predictions().text();
    for (const uint64_t row : report.predictions().rows()) {
      const std::string_view line = take_line(lines);
      add(row, line);
      for (const uint64_t repeat : log.repeats_of(row)) add(repeat, line);
    }
  };
  pass.run(pb::Job::PREDICT, "predicting");
  std::string text;
  std::string_view kept = log.kept();
  sorter.finish([&](std::string_view record) {
    text += record.substr(sizeof(uint64_t));
    if (text.size() > (1 << 20)) out.write(std::exchange(text, {}), kept);
  });
  out.write(text, kept);
}

void predict_in_order(ScoringPass pass, PredictionWriter& out) {
  struct Unwritten {
    int worker;
    pb::BadRows bad;
    std::optional<std::string> text;
    std::string kept;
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
  pass.on_results = [&](const pb::Report& report) {
    if (report.has_bad_rows()) unwritten.at(report.bad_rows().chunk()).bad = report.bad_rows();
    if (!report.has_predictions()) return;
    Unwritten& chunk = unwritten.at(report.predictions().chunk());
    chunk.text = with_bad_rows(report.predictions().text(), chunk.bad);
    chunk.kept = report.predictions().kept();
    for (; !unwritten.empty() && unwritten.begin()->second.text;
         unwritten.erase(unwritten.begin())) {
      std::string_view kept = unwritten.begin()->second.kept;
      out.write(*unwritten.begin()->second.text, kept);
    }
  };
  pass.run(pb::Job::PREDICT, "predicting");
}

}  // namespace

pb::Scores evaluate(Cluster& cluster, const Log& rows, const std::string& title, RunLog& log) {
  Sorter by_group(std::filesystem::temp_directory_path());
  ScoringPass pass{cluster, rows, log};
  pass.on_results = [&](const pb::Report& report) {
    const pb::GroupedRows& own = report.grouped_rows();
    for (int i = 0; i < own.groups_size(); ++i) {
      const GroupedRow row{own.groups(i), own.logits(i),
                           own.clicked(i) ? own.weights(i) : -own.weights(i)};
      by_group.add(bytes_of(std::span(&row, 1)));
    }
  };
  Metrics metrics;
  pb::Profile profile;
  for (const pb::Done& done : pass.run(pb::Job::EVAL, title)) {
    metrics.merge(done.metrics());
    add_to(profile, done.profile());
  }
  pb::Scores scores = metrics.scores();
  *scores.mutable_profile() = std::move(profile);
  if (scores.rows() == 0)
    throw bad_input("the files to score have no good row with a label and a weight above 0");
  scores.set_weighted(rows.weighted());
  scores.set_bad_rows(pass.bad_rows.rows());
  if (rows.grouped()) {
    GroupAuc groups;
    by_group.finish([&](std::string_view record) {
      const auto row = take_bytes<GroupedRow>(record);
      groups.add(row.group, row.logit, row.signed_weight > 0, std::abs(row.signed_weight));
    });
    groups.finish(scores);
  }
  return scores;
}

void predict(Cluster& cluster, const Log& rows, PredictionWriter& out, RunLog& log) {
  out.start_again();
  rows.sorted() != nullptr ? predict_and_sort({cluster, rows, log}, out)
                           : predict_in_order({cluster, rows, log}, out);
}

}  // namespace clickmill
