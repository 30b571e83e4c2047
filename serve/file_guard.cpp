#include "serve/file_guard.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/error.h"

namespace clickmill {
namespace {

void map_a_copy(std::string_view mapped) {
  File copy = File::scratch(temp_folder());
  copy.write(mapped);
  if (::mmap(const_cast<char*>(mapped.data()), mapped.size(), PROT_READ, MAP_SHARED | MAP_FIXED,
             copy.descriptor(), 0) == MAP_FAILED)
    throw failure("{}", errno_text());
}

}  // namespace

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
    try {
      map_a_copy(leased.mapped);
    } catch (const Error& error) {
      throw failure(
          "{}: is being overwritten, and could not be copied first: {}; set TMPDIR, or publish "
          "with rsync -a",
          leased.file.path().string(), error.what());
    }
    return true;
  });
}

}  // namespace clickmill
