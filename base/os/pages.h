#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

#include "base/os/file.h"

namespace clickmill {

// An owned mmap() region. It never moves, and costs nothing until it is touched.
class Pages {
 public:
  Pages() = default;
  // Zeroed, and on huge pages where the host has them: tables and arenas outgrow the TLB.
  explicit Pages(size_t bytes);
  // A read-only view of a file.
  explicit Pages(const File& file);
  // Sets the file's size, and maps it for reading and writing.
  static Pages shared(const File& file, size_t bytes);
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages();

  template <class T>
  T* as() const {
    return static_cast<T*>(data_);
  }
  std::string_view bytes() const { return {as<char>(), size_}; }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

// Cuts zeroed pieces out of Pages, so that many small arrays share huge pages. A block is freed
// with its last piece, which suits arrays that all grow at about the same time.
class PageArena {
 public:
  std::shared_ptr<void> cut(size_t bytes);

 private:
  std::shared_ptr<Pages> block_;
  size_t used_ = 0;
};

// Frames and oneDNN's packing buffers come and go at every step. This stops malloc from handing
// their memory back to the kernel, which would fault it in again each time.
void keep_freed_memory();

}  // namespace clickmill
