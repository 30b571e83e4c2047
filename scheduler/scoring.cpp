
#include <unistd.h>

#include "core/data/log_file.h"
#include "core/store/manifest.h"
#include "proto/setting_values.h"
#include "scheduler/tasks.h"

namespace clickmill {

pb::Outcome run_scoring(const pb::Job& job, Cluster& cluster, RunLog& log) {
  const pb::Manifest manifest = read_manifest(job.model_folder());
  SettingValues settings = to_values(job.settings());
  settings.merge(to_values(manifest.settings()));  // The job's own win.
  const auto data = read_settings<DataSettings>(settings);
  const Path scratch =
      manifest.schema().has_sequence() ? std::filesystem::temp_directory_path() : "";
  const Log rows = Log::for_scoring(open_log(data.test, data), manifest.schema(),
                                    job.task() == pb::Job::EVAL, scratch);

  pb::WorkerSetup setup;
  *setup.mutable_settings() = to_messages(settings);
  *setup.mutable_schema() = manifest.schema();
  cluster.set_up(setup);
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
