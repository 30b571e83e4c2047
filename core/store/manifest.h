#pragma once

#include "core/base/file.h"
#include "proto/model.pb.h"

namespace clickmill {

inline constexpr const char* kManifestName = "clickmill.model";

// Throws if `folder` holds no model, a damaged one, or one from a later version.
pb::Manifest read_manifest(const Path& folder);

// Replaces the manifest with one rename.
void write_manifest(const Path& folder, const pb::Manifest& manifest);

}  // namespace clickmill
