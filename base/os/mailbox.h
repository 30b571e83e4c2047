#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include <sys/eventfd.h>

#include "base/os/file.h"

namespace clickmill {

// Carries items from any thread to a thread that polls sockets, and so needs a file descriptor to
// wake it.
template <class T>
class Mailbox {
 public:
  void post(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    ::eventfd_write(bell_.descriptor(), 1);
  }

  std::vector<T> take_all() {
    const std::lock_guard lock(mutex_);
    eventfd_t rings = 0;
    if (!items_.empty()) ::eventfd_read(bell_.descriptor(), &rings);
    return std::exchange(items_, {});
  }

  int descriptor() const { return bell_.descriptor(); }  // Readable while there are items.

 private:
  std::mutex mutex_;
  std::vector<T> items_;
  File bell_{::eventfd(0, EFD_CLOEXEC), "eventfd"};
};

}  // namespace clickmill
