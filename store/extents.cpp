#include "store/extents.h"

#include <algorithm>
#include <cmath>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

// A large file is dropped from the page cache in steps of this size as it is written, so that the
// cache does not fill with a second copy of the table. Fresh pages cost more than the disk does.
constexpr uint64_t kCachedBytes = 64 << 20;
constexpr int kPageOut = 21;  // MADV_PAGEOUT, which older headers lack.

}  // namespace

pb::Extent ExtentWriter::append(std::string_view bytes) {
  constexpr size_t kAlignment = 64;
  const std::string padding(-size_ % kAlignment, '\0');
  file_.write(padding);
  file_.write(bytes);
  pb::Extent extent;
  extent.set_file(file_.path().filename());
  extent.set_offset(size_ + padding.size());
  extent.set_bytes(bytes.size());
  extent.set_checksum(hash_bytes(bytes));
  size_ = extent.offset() + bytes.size();
  // The disk works while the next extents are made, and not only at the end.
  constexpr uint64_t kFlushBytes = 16 << 20;
  if (size_ - flushed_ >= kFlushBytes) {
    ::sync_file_range(file_.descriptor(), static_cast<off_t>(flushed_), 0, SYNC_FILE_RANGE_WRITE);
    flushed_ = size_;
    drop_old_pages();
  }
  return extent;
}

void ExtentWriter::drop_old_pages() {
  constexpr unsigned kWriteAndWait =
      SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  for (; size_ >= dropped_ + 2 * kCachedBytes; dropped_ += kCachedBytes) {
    const auto from = static_cast<off_t>(dropped_);
    // Waiting consumes any disk error, which the final sync would then not report, so check it
    // here. Some sandboxes lack the call.
    if (::sync_file_range(file_.descriptor(), from, kCachedBytes, kWriteAndWait) != 0 &&
        errno != ENOSYS && errno != EINVAL && errno != ESPIPE && errno != EPERM)
      throw failure("{}: {}", file_.path().string(), errno_text());
    ::posix_fadvise(file_.descriptor(), from, kCachedBytes, POSIX_FADV_DONTNEED);
  }
}

Checkpoint::Checkpoint(const Path& model_folder, pb::Manifest manifest)
    : manifest_(std::move(manifest)),
      folder_(model_folder / manifest_.checkpoint()),
      in_use_(mark_in_use(folder_)) {
  const auto map_file_of = [&](const pb::Extent& extent) {
    if (files_.contains(extent.file())) return;
    files_[extent.file()] = Pages(File::open(folder_ / extent.file()));
  };
  for (const pb::SavedShard& shard : manifest_.shards()) map_file_of(shard.weights());
  for (const pb::SavedTensor& tensor : manifest_.tower().tensors()) map_file_of(tensor.weights());
}

std::string_view Checkpoint::verified(const pb::Extent& extent, uint64_t bytes) const {
  const std::string_view file = files_.at(extent.file()).bytes();
  const auto damaged = [&](std::string_view how) {
    return bad_input("{}: the file is {}", (folder_ / extent.file()).string(), how);
  };
  if (extent.offset() > file.size() || bytes > file.size() - extent.offset()) {
    throw damaged("cut short");
  }
  const std::string_view content = file.substr(extent.offset(), bytes);
  if (bytes != extent.bytes() || hash_bytes(content) != extent.checksum()) throw damaged("damaged");
  return content;
}

const pb::SavedTensor* Checkpoint::find_tensor(std::string_view name,
                                               std::span<const int64_t> shape) const {
  for (const pb::SavedTensor& tensor : manifest_.tower().tensors()) {
    if (tensor.name() == name && std::ranges::equal(tensor.shape(), shape)) return &tensor;
  }
  return nullptr;
}

const pb::SavedTensor& Checkpoint::require_tensor(std::string_view name,
                                                  std::span<const int64_t> shape) const {
  if (const pb::SavedTensor* tensor = find_tensor(name, shape)) return *tensor;
  throw bad_input("the saved tower has no tensor {} of the right shape", name);
}

std::map<Path, std::string_view> Checkpoint::mapped_files() const {
  std::map<Path, std::string_view> mapped;
  for (const auto& [name, file] : files_) mapped[folder_ / name] = file.bytes();
  return mapped;
}

void Checkpoint::expect_one_pass() const {
  for (const auto& [name, file] : files_) {
    for (const int advice : {MADV_SEQUENTIAL, MADV_HUGEPAGE})
      ::madvise(file.as<char>(), file.bytes().size(), advice);
  }
}

void Checkpoint::release(const pb::SavedShard& saved, bool uncache) const {
  const pb::Extent& last = saved.has_stamps()   ? saved.stamps()
                           : saved.has_sketch() ? saved.sketch()
                                                : saved.weights();
  const std::string_view file = files_.at(saved.weights().file()).bytes();
  const uint64_t end = std::min<uint64_t>(file.size(), last.offset() + last.bytes());
  const uint64_t page = ::getpagesize();
  const uint64_t begin = std::min(end, saved.weights().offset()) / page * page;
  char* start = const_cast<char*>(file.data()) + begin;
  if (uncache && file.size() > 2 * kCachedBytes) ::madvise(start, end - begin, kPageOut);
  ::madvise(start, end - begin, MADV_DONTNEED);
}

void Checkpoint::verify() const {
  const auto check = [&](const pb::Extent& extent) { verified(extent, extent.bytes()); };
  for (const pb::SavedShard& shard : manifest_.shards()) {
    for (const pb::Extent* each :
         {&shard.weights(), &shard.state(), &shard.sketch(), &shard.stamps()}) {
      if (!each->file().empty()) check(*each);
    }
    release(shard);
  }
  for (const pb::SavedTensor& tensor : manifest_.tower().tensors()) {
    check(tensor.weights());
    std::ranges::for_each(tensor.state(), check);
  }
}

void require_finite(std::span<const float> values) {
  int unbounded = 0;
  for (const float value : values) unbounded |= std::isfinite(value) ? 0 : 1;
  if (unbounded == 0) return;
  throw failure("training diverged: a weight is no longer finite; lower tower.rate or table.rate");
}

}  // namespace clickmill
