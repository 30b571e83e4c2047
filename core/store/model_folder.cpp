#include "core/store/model_folder.h"

#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/store/manifest.h"

namespace clickmill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDraft = "draft-";
constexpr std::string_view kPublished = "checkpoint-";
constexpr const char* kSettingsName = "settings.toml";

bool has_our_name(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() == prefix.size() + unique_suffix().size() &&
         name.find_first_not_of("0123456789abcdef", prefix.size()) == std::string_view::npos;
}

bool create_folder(const Path& path) {
  std::error_code trouble;
  const bool created = fs::create_directories(path, trouble);
  if (fs::exists(path) && !fs::is_directory(path)) {
    throw bad_input("{}: is a file, and a model needs a folder", path.string());
  }
  if (trouble) throw bad_input("{}: {}", path.string(), trouble.message());
  if (::access(path.c_str(), W_OK) != 0) throw bad_input("{}: {}", path.string(), errno_text());
  return created;
}

std::vector<std::string> names_in(const Path& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    names.push_back(entry.path().filename());
  }
  return names;
}

}  // namespace

Path table_file(const Path& checkpoint, int lane) {
  return checkpoint / fmt::format("table-{}", lane);
}

Path tower_file(const Path& checkpoint) { return checkpoint / "tower"; }

std::string create_draft(const Path& model_folder) {
  std::string name = std::string(kDraft) + unique_suffix();
  create_folder(model_folder / name);
  return name;
}

void remove_checkpoint(const Path& model_folder, const std::string& name) {
  const Path folder = model_folder / name;
  if (!has_our_name(name, kDraft) && !has_our_name(name, kPublished)) return;
  if (fs::is_symlink(folder)) return;  // What it points to is some other model's.
  for (const std::string& file : names_in(folder)) {
    if (file == kSettingsName || file == tower_file("") ||
        ::fnmatch("table-+([0-9])", file.c_str(), FNM_EXTMATCH) == 0) {
      ::unlink((folder / file).c_str());
    }
  }
  ::rmdir(folder.c_str());
}

ModelFolder::ModelFolder(Path path, bool overwrite)
    : path_(std::move(path)), created_(create_folder(path_)), lock_(File::open(path_)) {
  // Some network file systems have no locks, and work without.
  if (::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw bad_input("{}: another job is writing a model here", path_.string());
  }
  if (!overwrite && fs::exists(path_ / kManifestName)) {
    throw bad_input("{}: holds a model already; add --overwrite to replace it", path_.string());
  }
  remove_drafts();  // Of a job that was killed.
}

ModelFolder::~ModelFolder() {
  remove_drafts();
  if (created_) ::rmdir(path_.c_str());
}

void ModelFolder::remove_drafts() const {
  for (const std::string& name : names_in(path_)) {
    if (name.starts_with(kDraft)) remove_checkpoint(path_, name);
  }
}

void ModelFolder::publish(pb::Manifest manifest, std::string_view settings_toml) {
  std::string old;
  try {
    old = read_manifest(path_).checkpoint();
  } catch (const Error&) {
    old.clear();  // No model, or one whose files cannot be told from the user's.
  }
  const Path draft = path_ / manifest.checkpoint();
  File settings = File::create(draft / kSettingsName);
  settings.write(settings_toml);
  settings.sync();
  File::open(draft).sync();

  manifest.set_checkpoint(std::string(kPublished) + manifest.checkpoint().substr(kDraft.size()));
  fs::rename(draft, path_ / manifest.checkpoint());
  lock_.sync();
  write_manifest(path_, manifest);
  remove_checkpoint(path_, old);
}

}  // namespace clickmill
