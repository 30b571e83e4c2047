#include "data/dataset/row_index.h"

#include <map>
#include <mutex>

#include "base/hash.h"
#include "base/os/file_digest.h"
#include "data/dataset/block_source.h"
#include "data/dataset/layouts.h"

namespace clickmill {
namespace {

RowIndex count_rows(pb::Layout layout) {
  layout.set_streamed(true);
  // A terabyte then has about four million entries.
  const auto rows_each = std::max<int64_t>(32, static_cast<int64_t>(layout.stored_bytes() >> 30));
  const auto source = BlockSource::open(layout, {.rows = rows_each});
  RowIndex index = {{layout.rows_begin(), 0}};
  while (const std::optional<CountedBlock> counted = source->next())
    index.push_back(
        {counted->block.end(), index.back().row + static_cast<uint64_t>(counted->rows)});
  return index;
}

}  // namespace

std::shared_ptr<const RowIndex> row_index_of(const pb::Layout& layout) {
  static std::mutex mutex;
  static std::map<uint64_t, std::shared_ptr<const RowIndex>> known;
  const std::lock_guard lock(mutex);
  std::shared_ptr<const RowIndex>& index =
      known[hash_bytes(layout.full_path(), hash_of(stamp_of(layout.full_path()),
                                                   layout.rows_begin(), end_of_rows(layout)))];
  if (!index) index = std::make_shared<const RowIndex>(count_rows(layout));
  return index;
}

}  // namespace clickmill
