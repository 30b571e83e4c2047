// The manifest is a saved model's index: its signature, its settings and where its weights are
// stored. See docs/formats.md.
#pragma once

#include "base/os/file.h"
#include "proto/model.pb.h"

namespace clickmill {

inline constexpr const char* kManifestName = "clickmill.model";
// The manifest of an unfinished job's last checkpoint.
inline constexpr const char* kResumeName = "clickmill.resume";

// That of the model which the present one replaced.
inline constexpr const char* kPreviousName = "clickmill.previous";

// Throws if `folder` holds no model, a damaged one, or one from a later version.
pb::Manifest read_manifest(const Path& folder, const char* name = kManifestName);
// The same for a model that a job is to start from. It refuses a serving model.
pb::Manifest read_trainable_manifest(const Path& folder);

// Replaces the manifest with one rename.
void write_manifest(const Path& folder, const pb::Manifest& manifest,
                    const char* name = kManifestName);

std::string model_name(const pb::Manifest& manifest);
uint64_t key_count(const pb::Manifest& manifest);

}  // namespace clickmill
