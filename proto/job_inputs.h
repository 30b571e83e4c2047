// A job's files are found once, so that a restarted scheduler reads the same ones.
#pragma once

#include "base/os/piped_input.h"
#include "base/settings/settings.h"
#include "proto/control.pb.h"

namespace clickmill {

// Expands the job's file patterns into `job.inputs`. The returned pipes must live as long as the
// job.
std::list<PipedInput> find_inputs(pb::Job& job, const std::function<void()>& while_waiting);

// Returns `settings` with `job.inputs` in place of the file patterns.
SettingValues with_inputs(SettingValues settings, const pb::Job& job);

// Throws if one of them has been written to, replaced or removed since the job began.
void require_unchanged_inputs(const pb::Job& job);

}  // namespace clickmill
