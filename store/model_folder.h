// A saved model is a manifest and the subfolder that it names. A job writes each checkpoint to a
// new subfolder, draft-..., called a staged checkpoint. It takes effect when a manifest that names
// it is renamed into place. Only files that clickmill wrote are ever deleted.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/file.h"
#include "proto/model.pb.h"

namespace clickmill {

// What a job does if its folder already holds a model or an unfinished job.
enum class Existing { kRefuse, kOverwrite, kResume };

// An exclusive lock on a model's folder, held for the length of one job.
class ModelFolder {
 public:
  // Throws if another job is writing there.
  ModelFolder(Path path, Existing existing);
  ModelFolder(const ModelFolder&) = delete;
  ModelFolder& operator=(const ModelFolder&) = delete;
  // Removes the staged checkpoints that --resume does not need, and the folder itself if this job
  // created it and it is empty.
  ~ModelFolder();

  // Makes the staged checkpoint that `manifest` names the folder's model. The old model becomes the
  // previous one, and any older ones are removed. The destructor removes the other staged
  // checkpoints.
  void publish(pb::Manifest manifest, std::string_view settings_toml);
  // Has the model and the previous one change places, and returns the one that is now the model.
  pb::Manifest roll_back();

 private:
  struct Lock;

  void finish_interrupted_publish() const;

  Path path_;
  bool created_;
  std::unique_ptr<Lock> lock_;
};

// Creates an empty subfolder for a staged checkpoint, and returns its name.
std::string stage_checkpoint(const Path& model_folder);
// Makes `manifest` what --resume starts from. Once that is on disk, removes the staged checkpoints
// that it does not name.
void commit_checkpoint(const Path& model_folder, const pb::Manifest& manifest);

// The settings.toml of a published model.
std::string read_settings_toml(const Path& model_folder, const pb::Manifest& model);

// Keeps a published checkpoint from being removed while the result lives. A host that has its files
// mapped over NFS would otherwise lose them.
std::optional<File> mark_in_use(const Path& checkpoint);

// Where workers keep the restart points of compressed files, for as long as the job can resume.
Path restart_folder(const Path& model_folder);
Path table_file(const Path& checkpoint, int shard_server);
Path tower_file(const Path& checkpoint);

}  // namespace clickmill
