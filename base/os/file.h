// RAII wrappers for files and temporary folders. Every failure throws an Error that names the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace clickmill {

using Path = std::filesystem::path;

inline constexpr const char* kStandardInput = "/dev/stdin";

class File {
 public:
  // Adopts `descriptor`; a negative one reports errno.
  File(int descriptor, Path path);
  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&&) = delete;
  ~File();

  static File open(const Path& path);
  static File create(const Path& path, int mode = 0666);  // Fails if the file exists.
  static File in_memory(const char* name);
  // A file on the disk that holds `folder`. It has no name, so it is gone however the process ends.
  static File scratch(const Path& folder);

  int descriptor() const { return descriptor_; }
  const Path& path() const { return path_; }
  uint64_t size() const;

  // Fills `buffer` unless the file ends first. Returns the number of bytes read.
  size_t read(uint64_t offset, std::span<char> buffer) const;
  std::string read_all() const;
  // Reads whatever a pipe has ready. Returns the number of bytes, which is 0 only at end of input.
  size_t read_next(std::span<char> buffer);
  void write(std::string_view bytes);
  void sync();

 private:
  int descriptor_;
  Path path_;
};

// A file that appears under its name, complete, on commit(), and otherwise not at all. A device or
// a pipe cannot be replaced, so it is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(const Path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  File& file() { return file_; }
  void commit();

 private:
  Path target_;
  Path staged_;  // Empty when there is nothing to rename or remove.
  File file_;
};

// Writes through an AtomicFile, so readers see either the old content or the new.
void replace_file(const Path& path, std::string_view bytes);

// TMPDIR, or /tmp. A missing folder is reported, by name, only when something is created in it.
Path temp_folder();

// A new folder that only this user can enter. The destructor removes it and its contents.
class TempDir {
 public:
  explicit TempDir(const Path& parent = temp_folder());
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

 private:
  Path path_;
};

// Creates the folder if needed and returns whether it is new. Throws unless it is writable.
bool create_folder(const Path& path);

// 16 random hex digits, for a name that nothing else has.
std::string unique_suffix();

}  // namespace clickmill
