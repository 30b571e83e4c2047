// Finds the checkpoint that a job carries on from, and checks that the job is still the same one.
#pragma once

#include <optional>
#include <vector>

#include "base/settings/settings.h"
#include "data/split/split.h"
#include "proto/control.pb.h"

namespace clickmill {

std::optional<pb::Manifest> find_checkpoint(const pb::Job& job);

pb::FilesDigest files_digest(const std::vector<DataFile>& files, uint64_t of_sample);

// These throw unless the job fits the checkpoint. `now` is what its own manifests will have.
void check_resumed_settings(const pb::Job& job, const pb::Manifest& resumed, SettingValues ours);
void check_resumed_files(const pb::Job& job, const pb::Manifest& resumed, const pb::Manifest& now,
                         uint64_t files_fingerprint, uint64_t valid_fingerprint);

// A checkpoint of format 2 measured Parquet by the bytes of its text. So its estimates of the rows
// differ, and an epoch that was reading such files in order starts again.
void adapt_to_parquet(const Split& files, double rows, uint64_t valid_fingerprint,
                      pb::Manifest& resumed);

}  // namespace clickmill
