#include "scheduler/score/scoring_passes.h"

#include "data/dataset/bad_rows.h"
#include "scheduler/dispatch/chunk_feed.h"
#include "scheduler/dispatch/dispatcher.h"

namespace clickmill {

std::vector<pb::Reply> ScoringPass::run(const std::string& title) {
  cluster.require_worker();
  log.begin_pass(title, false, rows.endless() != nullptr ? std::nullopt : std::optional(0.0));
  // A batch never spans chunks, so a chunk holds several batches to keep short ones rare.
  const int64_t least_rows = (rows.sorted() != nullptr ? 4 : 2) * cluster.tower().scoring_rows();
  int64_t chunk_rows = rows.chunk_rows(least_rows, cluster.workers());
  if (predictions != nullptr) chunk_rows = predictions->settle_chunk_rows(chunk_rows);
  ChunkFeed feed(rows.chunks(chunk_rows, std::nullopt));
  const auto assign_to = [&](const Member& worker,
                             int /*seniority*/) -> std::optional<pb::Assignment> {
    pb::Assignment assignment;
    if (feed.peek() == nullptr) return assignment;
    if (gate && !gate(worker, *feed.peek())) return std::nullopt;
    *assignment.mutable_chunk() = feed.take();
    return assignment;
  };
  const auto on_report = [&](const Member& /*worker*/, pb::Report& report) {
    if (report.has_progress()) log.advance(report.progress());
    if (report.has_bad_rows()) rows.count_bad_rows(report.bad_rows(), bad_rows);
    on_results(report);
  };
  const auto on_loss = [](const Member& worker) {
    throw Rollback("the pass needs the rows of " + worker.name());
  };
  pb::Pass pass;
  pass.set_task(predictions != nullptr ? pb::Job::PREDICT : pb::Job::EVAL);
  if (predictions != nullptr) *pass.mutable_prediction_form() = predictions->form();
  constexpr double kProfiledRows = 200'000;
  pass.set_profiled_share(rows.endless() != nullptr ? 1 : kProfiledRows / rows.rows());
  std::vector<pb::Reply> answers =
      run_pass(cluster.members(), pass, assign_to, {on_report, on_loss});
  log.end_pass();
  for (const pb::Reply& reply : answers) add_to(columns, reply.columns());
  if (bad_rows.rows() > 0) log.say(describe(bad_rows));
  return answers;
}

}  // namespace clickmill
