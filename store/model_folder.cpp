#include "store/model_folder.h"

#include <optional>

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "store/extents.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStaged = "draft-";
constexpr std::string_view kPublished = "checkpoint-";
constexpr const char* kSettingsName = "settings.toml";
constexpr const char* kLockName = "clickmill.lock";
// The manifest of a model that is being replaced, until it has become the previous one.
constexpr const char* kLeavingName = "clickmill.leaving";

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
  const Path points = restart_folder(folder);
  if (kept || fs::is_symlink(points)) return;
  for (const std::string& name : names_in(points)) {
    if (has_our_name(name, "")) ::unlink((points / name).c_str());
  }
  ::rmdir(points.c_str());
}

// Some network file systems have no locks, and work without.
bool is_locked_by_another(const File& file) {
  return ::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// On NFS and Lustre, a lock holds across hosts only on a regular file that is open for writing.
File lock_folder(const Path& folder) {
  for (const Path path = folder / kLockName;;) {
    File lock(::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666), path);
    if (is_locked_by_another(lock))
      throw bad_input("{}: another job is writing a model here", folder.string());
    // A job that was ending may have removed the file before this one locked it.
    struct stat own {};
    struct stat named {};
    if (::fstat(lock.descriptor(), &own) == 0 && ::stat(path.c_str(), &named) == 0 &&
        own.st_ino == named.st_ino)
      return lock;
  }
}

// The last step of replacing a model. If a job was killed before it, the next one takes it.
void keep_leaving_model(const Path& folder) {
  const std::optional<pb::Manifest> leaving = readable_manifest(folder, kLeavingName);
  if (!leaving) return;
  const std::optional<pb::Manifest> model = readable_manifest(folder, kManifestName);
  if (model && model->checkpoint() == leaving->checkpoint()) {
    fs::remove(folder / kLeavingName);
  } else {
    fs::rename(folder / kLeavingName, folder / kPreviousName);
  }
}

// One that is still in use is left for a later job to remove.
void remove_older_models(const Path& folder) {
  const std::optional<pb::Manifest> model = readable_manifest(folder, kManifestName);
  const std::optional<pb::Manifest> previous = readable_manifest(folder, kPreviousName);
  if (!model || !previous) return;
  for (const std::string& name : names_in(folder)) {
    if (!has_our_name(name, kPublished) || name == model->checkpoint() ||
        name == previous->checkpoint())
      continue;
    const Path mark = folder / name / kSettingsName;
    const int descriptor = ::open(mark.c_str(), O_RDWR | O_CLOEXEC);
    if (descriptor < 0 || !is_locked_by_another(File(descriptor, mark)))
      remove_checkpoint(folder, name);
  }
}

std::string published_name(const std::string& name) {
  return name.starts_with(kStaged) ? std::string(kPublished) + name.substr(kStaged.size()) : name;
}

}  // namespace

std::optional<File> mark_in_use(const Path& checkpoint) {
  const Path mark = checkpoint / kSettingsName;
  const int descriptor = ::open(mark.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  ::flock(descriptor, LOCK_SH | LOCK_NB);
  return File(descriptor, mark);
}

Path restart_folder(const Path& model_folder) { return model_folder / "restart-points"; }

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

struct ModelFolder::Lock {
  explicit Lock(const Path& folder) : file(lock_folder(folder)) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() { ::unlink(file.path().c_str()); }

  File file;
};

ModelFolder::ModelFolder(Path path, Existing existing)
    : path_(std::move(path)), created_(create_folder(path_)), lock_(std::make_unique<Lock>(path_)) {
  keep_leaving_model(path_);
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
  lock_.reset();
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
  const std::optional<pb::Manifest> old = readable_manifest(path_, kManifestName);
  const Path staged = path_ / manifest.checkpoint();
  replace_file(staged / kSettingsName, settings_toml);

  manifest.set_checkpoint(published_name(manifest.checkpoint()));
  fs::rename(staged, path_ / manifest.checkpoint());
  File::open(path_).sync();
  const bool replaces = old && old->checkpoint() != manifest.checkpoint();
  if (replaces) replace_file(path_ / kLeavingName, File::open(path_ / kManifestName).read_all());
  write_manifest(path_, manifest);
  keep_leaving_model(path_);
  fs::remove(path_ / kResumeName);
  File::open(path_).sync();
  if (replaces) remove_older_models(path_);
}

std::string read_settings_toml(const Path& model_folder, const pb::Manifest& model) {
  return File::open(model_folder / model.checkpoint() / kSettingsName).read_all();
}

pb::Manifest ModelFolder::roll_back() {
  if (!fs::exists(path_ / kPreviousName))
    throw bad_input("{}: holds no previous model to go back to", path_.string());
  pb::Manifest previous = read_manifest(path_, kPreviousName);
  Checkpoint(path_, previous).verify();
  if (readable_manifest(path_, kManifestName))
    replace_file(path_ / kLeavingName, File::open(path_ / kManifestName).read_all());
  fs::rename(path_ / kPreviousName, path_ / kManifestName);
  keep_leaving_model(path_);
  File::open(path_).sync();
  return previous;
}

}  // namespace clickmill
