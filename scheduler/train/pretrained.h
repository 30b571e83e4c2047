#pragma once

#include "base/settings/settings.h"
#include "scheduler/membership/cluster.h"

namespace clickmill {

// Gives the servers the embeddings that table.pretrained names. Returns a line about each file.
std::vector<std::string> load_pretrained(const SettingValues& settings,
                                         const pb::ModelSignature& signature, Cluster& cluster);

}  // namespace clickmill
