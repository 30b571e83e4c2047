// Files and folders that end with their owner. Every failure throws an Error that names the path.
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
  // For a pipe: what has come, which is nothing only at its end.
  size_t read_next(std::span<char> buffer);
  void write(std::string_view bytes);
  void sync();

 private:
  int descriptor_;
  Path path_;
};

// Appears under its name, whole, on commit(), and otherwise not at all. A device or a pipe cannot
// be replaced, and is written directly.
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

// Through an AtomicFile.
void replace_file(const Path& path, std::string_view bytes);

// TMPDIR, or /tmp. Only what is made there fails if it is missing, and names it.
Path temp_folder();

// A new folder that only this user can enter, removed with all that it holds.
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

// Makes sure that there is one to write in, and says whether it is new.
bool create_folder(const Path& path);

// 16 random hex digits, for a name that nothing else has.
std::string unique_suffix();

}  // namespace clickmill
