#include <unistd.h>

#include "core/data/log_file.h"
#include "core/store/manifest.h"
#include "proto/job_inputs.h"
#include "proto/setting_values.h"
#include "scheduler/scoring_passes.h"
#include "scheduler/tasks.h"

namespace clickmill {

pb::Outcome run_scoring(const pb::Job& job, Members& members, RunLog& log) {
  const pb::Manifest manifest = read_manifest(job.model_folder());
  SettingValues settings = to_values(job.settings());
  settings.merge(to_values(manifest.settings()));  // The job's own win.
  const auto data = read_settings<DataSettings>(with_inputs(settings, job));
  const Path scratch =
      manifest.schema().has_sequence() ? std::filesystem::temp_directory_path() : "";
  const Log rows = Log::for_scoring(open_log(data.test, data), manifest.schema(),
                                    job.task() == pb::Job::EVAL, scratch);

  pb::WorkerSetup setup;
  *setup.mutable_settings() = to_messages(settings);
  *setup.mutable_schema() = manifest.schema();
  rows.list_files(setup);

  pb::Outcome outcome;
  File out(::dup(STDOUT_FILENO), "the predictions");
  uint64_t lines = 0;
  int setbacks = 0;
  run_attempts(members, log, job, setup, setbacks, [&](Cluster& cluster) {
    cluster.load(manifest);
    if (job.task() == pb::Job::PREDICT) return predict(cluster, rows, out, lines, log);
    *outcome.mutable_test() = evaluate(cluster, rows, "scoring", log);
  });
  return outcome;
}

}  // namespace clickmill
