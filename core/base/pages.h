#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "core/base/file.h"

namespace clickmill {

// Memory straight from the kernel. It never moves, and costs nothing until it is touched.
class Pages {
 public:
  Pages() = default;
  // Zeroed, and on huge pages where the host has them: tables and arenas outgrow the TLB.
  explicit Pages(size_t bytes);
  // A read-only view of a file.
  explicit Pages(const File& file);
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

}  // namespace clickmill
