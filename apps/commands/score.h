#pragma once

#include "apps/cli/setting_flags.h"
#include "launch/job_settings.h"
#include "launch/world.h"

namespace clickmill {

// Builds an eval or predict job, and fills in `settings` from the flags. The model's own settings
// stay as they were saved; a job may say only how to read the data and where to run.
pb::Job scoring_job(pb::Job::Task task, const Path& model, const SettingFlags& flags,
                    JobSettings& settings);

inline constexpr int64_t kRowsToShuffle = 10'000;

pb::Outcome run_evaluation(World& world, pb::Job job, const JobSettings& settings);

}  // namespace clickmill
