// Writes and reads a checkpoint's files. Each file is a series of extents: byte ranges whose
// offset, length and checksum are in the manifest. See docs/formats.md.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/keys.h"
#include "base/os/file.h"
#include "base/os/pages.h"
#include "proto/model.pb.h"

namespace clickmill {

class ExtentWriter {
 public:
  explicit ExtentWriter(const Path& path) : file_(File::create(path)) {}

  // Each extent starts on a cache line, so it can be used as an array where it is mapped.
  pb::Extent append(std::string_view bytes);
  // Returns once everything is synced to disk.
  void finish() { file_.sync(); }

 private:
  void drop_old_pages();

  File file_;
  uint64_t size_ = 0;
  uint64_t flushed_ = 0;
  uint64_t dropped_ = 0;
};

// A saved model or checkpoint: its manifest, with its files memory-mapped. The files stay readable
// even if the model is replaced meanwhile. Any thread may read.
class Checkpoint {
 public:
  Checkpoint(const Path& model_folder, pb::Manifest manifest);

  const pb::Manifest& manifest() const { return manifest_; }
  const pb::SavedShard& shard(int table, int shard) const {
    return manifest_.shards(table * kShards + shard);
  }
  int tables() const { return manifest_.signature().tables_size(); }
  int dim(int table) const { return static_cast<int>(manifest_.signature().tables(table).dim()); }

  // Throws, naming the file, unless the extent is `count` whole elements with the right checksum.
  template <class T>
  std::span<const T> read(const pb::Extent& extent, uint64_t count) const {
    return {reinterpret_cast<const T*>(verified(extent, count * sizeof(T)).data()), count};
  }
  // Look up a tensor of the tower (the dense network) by name and shape. If there is none,
  // find_tensor() returns null and require_tensor() throws.
  const pb::SavedTensor* find_tensor(std::string_view name, std::span<const int64_t> shape) const;
  const pb::SavedTensor& require_tensor(std::string_view name,
                                        std::span<const int64_t> shape) const;
  std::map<Path, std::string_view> mapped_files() const;
  // Checks every extent's checksum, and throws if one is wrong.
  void verify() const;
  // Tells the kernel to read far ahead, in huge pages. It is for a reader that goes through the
  // shards in order, and calls release() on each when done.
  void expect_one_pass() const;
  // Drops a shard's pages from this process's memory. With `uncache`, a large file's pages leave
  // the kernel's page cache too.
  void release(const pb::SavedShard& saved, bool uncache = false) const;

 private:
  std::string_view verified(const pb::Extent& extent, uint64_t bytes) const;

  pb::Manifest manifest_;
  Path folder_;
  std::map<std::string, Pages> files_;
  std::optional<File> in_use_;
};

// Throws if any value is infinite or NaN. A model like that must not be saved.
void require_finite(std::span<const float> values);

}  // namespace clickmill
