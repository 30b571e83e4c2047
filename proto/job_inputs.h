// A job's files are found once, so that a restarted scheduler reads the same ones.
#pragma once

#include "base/os/piped_input.h"
#include "base/settings/settings.h"
#include "proto/control.pb.h"

namespace clickmill {

// What it returns must last as long as the job.
std::list<PipedInput> find_inputs(pb::Job& job, const std::function<void()>& while_waiting);

// `settings`, with those files in place of their patterns. Throws if one has changed its size since
// an earlier scheduler read it.
SettingValues with_inputs(SettingValues settings, const pb::Job& job);

}  // namespace clickmill
