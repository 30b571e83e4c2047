#include "serve/file_guard.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "core/base/error.h"

namespace clickmill {

FileGuard::FileGuard(const Checkpoint& checkpoint) {
  for (const auto& [path, mapped] : checkpoint.mapped_files()) {
    File file = File::open(path);
    const bool leased = ::fcntl(file.descriptor(), F_SETLEASE, F_RDLCK) == 0;
    if ((!leased && errno == EAGAIN) || file.size() != mapped.size())
      throw bad_input("{}: the file is being written", path.string());
    if (leased && !mapped.empty()) files_.push_back({std::move(file), mapped});
  }
}

void FileGuard::let_writers_in() {
  files_.remove_if([](const Leased& leased) {
    if (::fcntl(leased.file.descriptor(), F_GETLEASE) == F_RDLCK) return false;
    File copy = File::scratch(std::filesystem::temp_directory_path());
    copy.write(leased.mapped);
    if (::mmap(const_cast<char*>(leased.mapped.data()), leased.mapped.size(), PROT_READ,
               MAP_SHARED | MAP_FIXED, copy.descriptor(), 0) == MAP_FAILED)
      throw failure("{}: {}", leased.file.path().string(), errno_text());
    return true;
  });
}

}  // namespace clickmill
