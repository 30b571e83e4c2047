#include "base/os/pages.h"

#include <algorithm>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

namespace clickmill {

Pages::Pages(size_t bytes) : size_(bytes) {
  if (bytes == 0) return;
  // Only whole, aligned huge pages can be huge, so a large request is cut out of a larger mapping.
  constexpr size_t kHuge = 2 << 20;
  const size_t spare = bytes >= kHuge ? kHuge : 0;
  void* mapped =
      ::mmap(nullptr, bytes + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw failure("out of memory: {} MiB more is needed", bytes >> 20);
  const size_t before = spare > 0 ? -reinterpret_cast<uintptr_t>(mapped) % kHuge : 0;
  data_ = static_cast<char*>(mapped) + before;
  if (before > 0) ::munmap(mapped, before);
  const size_t used = bytes + -bytes % ::getpagesize();
  if (spare > 0) ::munmap(as<char>() + used, spare - before);
  ::madvise(data_, bytes, MADV_HUGEPAGE);
}

Pages::Pages(const File& file) : size_(file.size()) {
  if (size_ == 0) return;
  data_ = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (data_ == MAP_FAILED) throw failure("{}: {}", file.path().string(), errno_text());
}

Pages Pages::shared(const File& file, size_t bytes) {
  void* mapped =
      ::ftruncate(file.descriptor(), static_cast<off_t>(bytes)) == 0
          ? ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0)
          : MAP_FAILED;
  if (mapped == MAP_FAILED) throw failure("{}: {}", file.path().string(), errno_text());
  Pages pages;
  pages.data_ = mapped;
  pages.size_ = bytes;
  return pages;
}

Pages::~Pages() {
  if (data_ != nullptr) ::munmap(data_, size_);
}

std::shared_ptr<void> PageArena::cut(size_t bytes) {
  constexpr size_t kBlockBytes = 8 << 20;
  constexpr size_t kCacheLine = 64;
  if (!block_ || used_ + bytes > block_->bytes().size()) {
    block_ = std::make_shared<Pages>(std::max(kBlockBytes, bytes));
    used_ = 0;
  }
  return {block_, block_->as<char>() + std::exchange(used_, used_ + bytes + -bytes % kCacheLine)};
}

void keep_freed_memory() {
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

}  // namespace clickmill
