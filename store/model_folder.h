// A model is a manifest and the subfolder that it names. A job writes its checkpoints to draft
// subfolders, each of which counts from the rename of a manifest that names it. Only files that
// clickmill wrote are ever deleted.
#pragma once

#include <string>
#include <string_view>

#include "base/os/file.h"
#include "proto/model.pb.h"

namespace clickmill {

// What a job does about a model, or an unfinished job, that is in its folder.
enum class Existing { kRefuse, kOverwrite, kResume };

// The right to write a model into a folder, for the length of one job.
class ModelFolder {
 public:
  // Throws if another job is writing there.
  ModelFolder(Path path, Existing existing);
  ModelFolder(const ModelFolder&) = delete;
  ModelFolder& operator=(const ModelFolder&) = delete;
  // Removes unfinished drafts, and the folder itself if it was made for nothing.
  ~ModelFolder();

  // Makes the draft that `manifest` names the folder's model, and then removes the old one and
  // every other draft.
  void publish(pb::Manifest manifest, std::string_view settings_toml);

 private:
  void mend_publication() const;

  Path path_;
  bool created_;
  File lock_;
};

// Makes an empty draft, and returns its name.
std::string stage_checkpoint(const Path& model_folder);
// Makes `manifest` what --resume starts from. Once that is on disk, removes the drafts that it does
// not name.
void commit_checkpoint(const Path& model_folder, const pb::Manifest& manifest);

Path table_file(const Path& checkpoint, int shard_server);
Path tower_file(const Path& checkpoint);

}  // namespace clickmill
