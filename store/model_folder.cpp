#include "store/model_folder.h"

#include <optional>

#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStaged = "draft-";
constexpr std::string_view kPublished = "checkpoint-";
constexpr const char* kSettingsName = "settings.toml";

bool has_our_name(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() == prefix.size() + unique_suffix().size() &&
         name.find_first_not_of("0123456789abcdef", prefix.size()) == std::string_view::npos;
}

std::vector<std::string> names_in(const Path& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    names.push_back(entry.path().filename());
  }
  return names;
}

void remove_checkpoint(const Path& model_folder, const std::string& name) {
  const Path folder = model_folder / name;
  if (!has_our_name(name, kStaged) && !has_our_name(name, kPublished)) return;
  if (fs::is_symlink(folder)) return;  // What it points to is some other model's.
  for (const std::string& file : names_in(folder)) {
    if (file == kSettingsName || file == tower_file("") ||
        ::fnmatch("table-+([0-9])", file.c_str(), FNM_EXTMATCH) == 0) {
      ::unlink((folder / file).c_str());
    }
  }
  ::rmdir(folder.c_str());
}

std::optional<pb::Manifest> readable_manifest(const Path& folder, const char* name) {
  try {
    return read_manifest(folder, name);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void remove_unused_staged(const Path& folder) {
  const std::optional<pb::Manifest> kept = readable_manifest(folder, kResumeName);
  // An unreadable resume manifest could name any staged checkpoint, so keep them all.
  if (!kept && ::access((folder / kResumeName).c_str(), F_OK) == 0) return;
  for (const std::string& name : names_in(folder)) {
    const bool used =
        kept && (name == kept->checkpoint() || name == kept->trainer_state().best().checkpoint());
    if (name.starts_with(kStaged) && !used) remove_checkpoint(folder, name);
  }
}

std::string published_name(const std::string& name) {
  return name.starts_with(kStaged) ? std::string(kPublished) + name.substr(kStaged.size()) : name;
}

}  // namespace

Path table_file(const Path& checkpoint, int shard_server) {
  return checkpoint / fmt::format("table-{}", shard_server);
}

Path tower_file(const Path& checkpoint) { return checkpoint / "tower"; }

std::string stage_checkpoint(const Path& model_folder) {
  std::string name = std::string(kStaged) + unique_suffix();
  create_folder(model_folder / name);
  return name;
}

void commit_checkpoint(const Path& model_folder, const pb::Manifest& manifest) {
  File::open(model_folder / manifest.checkpoint()).sync();
  File::open(model_folder).sync();
  write_manifest(model_folder, manifest, kResumeName);
  remove_unused_staged(model_folder);
}

ModelFolder::ModelFolder(Path path, Existing existing)
    : path_(std::move(path)), created_(create_folder(path_)), lock_(File::open(path_)) {
  // Some network file systems have no locks, and work without.
  if (::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw bad_input("{}: another job is writing a model here", path_.string());
  }
  finish_interrupted_publish();
  if (existing == Existing::kRefuse && fs::exists(path_ / kResumeName)) {
    throw bad_input(
        "{}: holds an unfinished job; add --resume to carry on, or --overwrite to start again",
        path_.string());
  }
  if (existing == Existing::kRefuse && fs::exists(path_ / kManifestName)) {
    throw bad_input("{}: holds a model already; add --overwrite to replace it", path_.string());
  }
  remove_unused_staged(path_);  // Left by a job that was killed.
}

ModelFolder::~ModelFolder() {
  remove_unused_staged(path_);
  if (created_) ::rmdir(path_.c_str());
}

// Finishes or undoes a publish() that was killed after it had renamed its staged checkpoint.
void ModelFolder::finish_interrupted_publish() const {
  const std::optional<pb::Manifest> last = readable_manifest(path_, kResumeName);
  if (!last) return;
  const std::string& staged =
      (last->trainer_state().has_best() ? last->trainer_state().best() : *last).checkpoint();
  const std::string published = published_name(staged);
  if (fs::exists(path_ / staged) || !has_our_name(staged, kStaged) ||
      !fs::exists(path_ / published))
    return;
  const std::optional<pb::Manifest> model = readable_manifest(path_, kManifestName);
  if (model && model->checkpoint() == published) {
    fs::remove(path_ / kResumeName);
  } else {
    fs::rename(path_ / published, path_ / staged);
  }
}

void ModelFolder::publish(pb::Manifest manifest, std::string_view settings_toml) {
  // If the old manifest is unreadable, its files cannot be told from the user's, so they stay.
  const std::optional<pb::Manifest> old = readable_manifest(path_, kManifestName);
  const Path staged = path_ / manifest.checkpoint();
  replace_file(staged / kSettingsName, settings_toml);

  manifest.set_checkpoint(published_name(manifest.checkpoint()));
  fs::rename(staged, path_ / manifest.checkpoint());
  lock_.sync();
  write_manifest(path_, manifest);
  fs::remove(path_ / kResumeName);
  lock_.sync();
  if (old && old->checkpoint() != manifest.checkpoint())
    remove_checkpoint(path_, old->checkpoint());
}

}  // namespace clickmill
