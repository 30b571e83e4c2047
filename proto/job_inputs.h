// A job's files are found once, so that a restarted scheduler reads the same ones.
#pragma once

#include "core/base/settings.h"
#include "proto/control.pb.h"

namespace clickmill {

void find_inputs(pb::Job& job);

// `settings`, with those files in place of their patterns. Throws if one has changed its size since
// an earlier scheduler read it.
SettingValues with_inputs(SettingValues settings, const pb::Job& job);

}  // namespace clickmill
