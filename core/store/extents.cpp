#include "core/store/extents.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/hash.h"

namespace clickmill {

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
  return extent;
}

Checkpoint::Checkpoint(const Path& model_folder, pb::Manifest manifest)
    : manifest_(std::move(manifest)), folder_(model_folder / manifest_.checkpoint()) {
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

void Checkpoint::verify() const {
  const auto check = [&](const pb::Extent& extent) { verified(extent, extent.bytes()); };
  for (const pb::SavedShard& shard : manifest_.shards()) {
    for (const pb::Extent* each : {&shard.weights(), &shard.state(), &shard.sketch()}) check(*each);
  }
  for (const pb::SavedTensor& tensor : manifest_.tower().tensors()) {
    check(tensor.weights());
    std::ranges::for_each(tensor.state(), check);
  }
}

void require_finite(std::span<const float> values) {
  if (std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) return;
  throw failure("training diverged: a weight is no longer finite; lower tower.rate or table.rate");
}

}  // namespace clickmill
