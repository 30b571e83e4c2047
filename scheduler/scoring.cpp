#include <fmt/format.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/data/log_file.h"
#include "core/data/rows.h"
#include "core/store/manifest.h"
#include "proto/setting_values.h"
#include "scheduler/tasks.h"

namespace clickmill {

Log open_for_scoring(const std::vector<std::string>& patterns, const DataSettings& settings,
                     const pb::Schema& schema, bool with_label) {
  constexpr double kCheckedRows = 20'000;
  Log log{bind_columns(open_log(patterns, settings), schema, with_label)};
  ChunkPlanner planner(log.files, {.rows = 4096});
  RowParser parser(schema);
  Rows rows;
  double bytes = 0;
  double share = 1;
  for (std::optional<pb::Chunk> chunk; log.rows < kCheckedRows && (chunk = planner.next());) {
    parser.parse(*chunk, rows);
    log.rows += static_cast<double>(rows.size());
    share = chunk->progress_end();
    for (const pb::Block& block : chunk->blocks()) {
      bytes += static_cast<double>(block.text().size() + block.end() - block.begin());
    }
  }
  if (log.rows == 0) {
    if (with_label) throw bad_input("{}: no rows to score", fmt::join(patterns, ", "));
    return log;
  }
  log.bytes_per_row = bytes / log.rows;
  log.rows /= share;
  return log;
}

pb::Outcome run_scoring(const pb::Job& job, Cluster& cluster, RunLog& log) {
  const pb::Manifest manifest = read_manifest(job.model_folder());
  SettingValues settings = to_values(job.settings());
  settings.merge(to_values(manifest.settings()));  // The job's own win.
  const auto data = read_settings<DataSettings>(settings);
  const Log rows =
      open_for_scoring(data.test, data, manifest.schema(), job.task() == pb::Job::EVAL);

  pb::WorkerSetup setup;
  *setup.mutable_settings() = to_messages(settings);
  *setup.mutable_schema() = manifest.schema();
  cluster.set_up(setup, manifest.dim());
  cluster.load(manifest);

  pb::Outcome outcome;
  if (job.task() == pb::Job::EVAL) {
    *outcome.mutable_test() = cluster.evaluate(rows, "scoring");
  } else {
    File out(::dup(STDOUT_FILENO), "the predictions");
    cluster.predict(rows, out);
  }
  outcome.set_rows(log.rows());
  return outcome;
}

}  // namespace clickmill
