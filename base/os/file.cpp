#include "base/os/file.h"

#include <cstdlib>
#include <random>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace clickmill {

namespace fs = std::filesystem;

namespace {

Error file_error(const Path& path) {
  const bool wrong_path = errno == ENOENT || errno == EACCES || errno == EISDIR ||
                          errno == ENOTDIR || errno == ENAMETOOLONG || errno == EROFS;
  return {wrong_path ? kExitBadInput : kExitFailure,
          fmt::format("{}: {}", path.string(), errno_text())};
}

int create_descriptor(const Path& path, int mode = 0666) {
  return ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

bool is_replaceable(const Path& path) {
  const std::string& name = path.native();
  if (name.starts_with("/dev/std") || name.starts_with("/dev/fd/") || name.starts_with("/proc/")) {
    return false;
  }
  return fs::is_regular_file(path) || !fs::exists(path);
}

}  // namespace

File::File(int descriptor, Path path) : descriptor_(descriptor), path_(std::move(path)) {
  if (descriptor_ < 0) throw file_error(path_);
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const Path& path) { return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), path}; }

File File::create(const Path& path, int mode) { return {create_descriptor(path, mode), path}; }

File File::in_memory(const char* name) { return {::memfd_create(name, MFD_CLOEXEC), name}; }

File File::scratch(const Path& folder) {
  std::string name = folder / ".clickmill-XXXXXX";
  File file(::mkostemp(name.data(), O_CLOEXEC), folder);
  ::unlink(name.c_str());
  return file;
}

uint64_t File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) throw file_error(path_);
  return status.st_size;
}

size_t File::read(uint64_t offset, std::span<char> buffer) const {
  size_t done = 0;
  while (done < buffer.size()) {
    const ssize_t count = ::pread(descriptor_, buffer.data() + done, buffer.size() - done,
                                  static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw file_error(path_);
    if (count > 0) done += count;
  }
  return done;
}

std::string File::read_all() const {
  std::string bytes(size(), '\0');
  bytes.resize(read(0, bytes));
  return bytes;
}

size_t File::read_next(std::span<char> buffer) {
  for (;;) {
    const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
    if (count >= 0) return count;
    if (errno != EINTR) throw file_error(path_);
  }
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw file_error(path_);
    if (count > 0) bytes.remove_prefix(count);
  }
}

void File::sync() {
  if (::fsync(descriptor_) != 0) throw file_error(path_);
}

AtomicFile::AtomicFile(const Path& path)
    : target_(is_replaceable(path) ? fs::weakly_canonical(fs::absolute(path)) : path),
      staged_(is_replaceable(path) ? target_.parent_path() / (".clickmill-" + unique_suffix())
                                   : ""),
      file_(staged_.empty() ? ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)
                            : create_descriptor(staged_),
            path) {
  // A private file stays private when it is replaced.
  if (!staged_.empty() && fs::is_regular_file(target_)) {
    fs::permissions(staged_, fs::status(target_).permissions());
  }
}

AtomicFile::~AtomicFile() {
  if (!staged_.empty()) ::unlink(staged_.c_str());
}

void AtomicFile::commit() {
  if (staged_.empty()) return;
  file_.sync();
  if (::rename(staged_.c_str(), target_.c_str()) != 0) throw file_error(target_);
  staged_.clear();
  File::open(target_.parent_path()).sync();
}

bool create_folder(const Path& path) {
  std::error_code trouble;
  const bool created = fs::create_directories(path, trouble);
  if (fs::exists(path) && !fs::is_directory(path)) {
    throw bad_input("{}: is a file, and a folder is needed", path.string());
  }
  if (trouble) throw bad_input("{}: {}", path.string(), trouble.message());
  if (::access(path.c_str(), W_OK) != 0) throw bad_input("{}: {}", path.string(), errno_text());
  return created;
}

void replace_file(const Path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.file().write(bytes);
  file.commit();
}

Path temp_folder() {
  const char* named = std::getenv("TMPDIR");
  return named != nullptr && *named != '\0' ? named : "/tmp";
}

TempDir::TempDir(const Path& parent) {
  std::string name = parent / "clickmill-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw file_error(parent);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string unique_suffix() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}", entropy(), entropy());
}

}  // namespace clickmill
