// A model is a manifest and the subfolder that it names. A new one is written to a draft subfolder,
// and takes over with the rename of its manifest. Only files that clickmill wrote are ever deleted.
#pragma once

#include <string>
#include <string_view>

#include "core/base/file.h"
#include "proto/model.pb.h"

namespace clickmill {

// The right to write a model into a folder, for the length of one job.
class ModelFolder {
 public:
  // Throws if another job is writing there, or if there is a model and `overwrite` is false.
  ModelFolder(Path path, bool overwrite);
  ModelFolder(const ModelFolder&) = delete;
  ModelFolder& operator=(const ModelFolder&) = delete;
  // Removes the drafts, and the folder itself if it was made for nothing.
  ~ModelFolder();

  // Makes the draft that `manifest` names the folder's model, and then removes the old one.
  void publish(pb::Manifest manifest, std::string_view settings_toml);

 private:
  void remove_drafts() const;

  Path path_;
  bool created_;
  File lock_;
};

// Makes an empty draft, and returns its name.
std::string create_draft(const Path& model_folder);
void remove_checkpoint(const Path& model_folder, const std::string& name);

Path table_file(const Path& checkpoint, int lane);
Path tower_file(const Path& checkpoint);

}  // namespace clickmill
