#include "core/base/pages.h"

#include <sys/mman.h>

#include "core/base/error.h"

namespace clickmill {

Pages::Pages(size_t bytes) : size_(bytes) {
  if (bytes == 0) return;
  data_ = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data_ == MAP_FAILED) throw failure("out of memory: {} MiB more is needed", bytes >> 20);
  ::madvise(data_, bytes, MADV_HUGEPAGE);
}

Pages::Pages(const File& file) : size_(file.size()) {
  if (size_ == 0) return;
  data_ = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (data_ == MAP_FAILED) throw failure("{}: {}", file.path().string(), errno_text());
}

Pages::~Pages() {
  if (data_ != nullptr) ::munmap(data_, size_);
}

}  // namespace clickmill
