#pragma once

#include <list>

#include "store/extents.h"

namespace clickmill {

// Copying a model over itself cuts its files short for a moment, which would kill a process that
// has them mapped. A lease makes the writer wait, until the mapping is of a private copy. Where
// the file system gives this user none, nothing is guarded. SIGIO must be ignored.
class FileGuard {
 public:
  // Throws if a file is being written now. It borrows the checkpoint.
  explicit FileGuard(const Checkpoint& checkpoint);

  // Call it every second or so, since the kernel does not make a writer wait long.
  void let_writers_in();

 private:
  struct Leased {
    File file;
    std::string_view mapped;
  };

  std::list<Leased> files_;
};

}  // namespace clickmill
