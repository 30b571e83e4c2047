#pragma once

#include <list>

#include "store/extents.h"

namespace clickmill {

// Protects a served model's memory-mapped files from being overwritten in place.
//
// Copying a model over itself briefly truncates its files, which would kill a process that has them
// mapped. A file lease makes the writer wait until the mapping has moved to a private copy. Where
// the file system grants this user no lease, nothing is guarded. SIGIO must be ignored.
class FileGuard {
 public:
  // Throws if a file is being written now. It borrows the checkpoint.
  explicit FileGuard(const Checkpoint& checkpoint);

  // Maps a private copy of each file that a writer is waiting for, and releases its lease. Call it
  // every second or so, since the kernel does not make a writer wait long.
  void let_writers_in();

 private:
  struct Leased {
    File file;
    std::string_view mapped;
  };

  std::list<Leased> files_;
};

}  // namespace clickmill
