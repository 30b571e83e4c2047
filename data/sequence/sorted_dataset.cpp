#include "data/sequence/sorted_dataset.h"

#include "data/dataset/bad_rows.h"
#include "data/dataset/block_reader.h"
#include "data/dataset/kept_cells.h"
#include "data/sequence/sequences.h"

namespace clickmill {
namespace {

constexpr size_t kWrittenAtOnce = 1 << 20;

// A chunk's rows, numbered from 0.
struct ChunkRecords {
  std::string records;  // Each after its length.
  std::vector<std::optional<uint64_t>> names;
  std::string kept;
  uint64_t rows_read = 0;
  pb::BadRows bad_rows;
};

ChunkRecords make_records(const pb::ModelSignature& signature, const pb::Chunk& chunk) {
  const RowParser parser(signature);
  RecordMaker maker(parser);
  BlockReader reader;
  KeptCells kept;
  ChunkRecords made;
  reader.read(chunk, [&](const pb::Layout& layout, Cells cells) {
    kept.add(layout, reader);
    const RowUse use = reader.selected()                        ? RowUse::kSelected
                       : layout.selection().others_as_history() ? RowUse::kHistory
                                                                : RowUse::kOnlyForRepeats;
    append_sized(made.records, maker.make(layout, cells, reader.rows_read(), use));
    made.names.push_back(unique_id_of(layout, cells));
  });
  kept.pad_to(made.rows_read = reader.rows_read(), chunk.layouts(0).kept_columns_size());
  made.kept = kept.take();
  made.bad_rows = reader.bad_rows();
  return made;
}

}  // namespace

// Rows with a data.unique value (their "name") are first sorted by its hash, which puts each row
// just before its duplicates.
void SortedDataset::add_rows(std::vector<pb::Layout> files, const pb::ModelSignature& signature,
                             Sorter by_name, Sorter& sorter, File kept_file) {
  const bool predicting = !files.empty() && !files[0].skip_empty_rows();
  const auto sort = [&](std::string_view record) {
    if (use_of_record(record) != RowUse::kOnlyForRepeats) sorter.add(record);
  };
  const uint64_t most_bad = files.empty() ? 0 : files[0].max_bad_rows();
  std::string named;
  scan_in_parallel(std::move(files), std::bind_front(make_records, std::cref(signature)),
                   [&](ChunkRecords made) {
                     for (const uint64_t position : made.bad_rows.positions())
                       bad_rows_.add_positions(rows_read_ + position);
                     if (std::cmp_greater(bad_rows_.positions_size(), most_bad))
                       throw one_too_many(made.bad_rows.first(), most_bad);
                     if (!bad_rows_.has_first() && made.bad_rows.has_first())
                       *bad_rows_.mutable_first() = made.bad_rows.first();
                     kept_file.write(made.kept);
                     std::string_view rest = made.records;
                     for (const std::optional<uint64_t>& name : made.names) {
                       const std::string_view record = take_sized(rest);
                       add_to_number(&made.records[record.data() - made.records.data()],
                                     rows_read_);
                       if (!name) {
                         sort(record);
                         continue;
                       }
                       named.clear();
                       append_in_order(named, *name);
                       append_in_order(named, number_of_record(record));
                       by_name.add(named.append(record));
                     }
                     rows_read_ += made.rows_read;
                   });
  kept_ = Pages(kept_file);

  std::optional<uint64_t> last_name;
  uint64_t first = 0;
  by_name.finish([&](std::string_view each) {
    const std::string_view record = each.substr(2 * sizeof(uint64_t));
    if (last_name != number_in_order(each)) {
      last_name = number_in_order(each);
      first = number_of_record(record);
      return sort(record);
    }
    repeated_rows_ += use_of_record(record) == RowUse::kSelected ? 1 : 0;
    if (predicting) repeats_.emplace_back(first, number_of_record(record));
  });
  std::ranges::sort(repeats_);
}

SortedDataset::SortedDataset(std::vector<pb::Layout> files, const pb::ModelSignature& signature,
                             const Path& folder, size_t sort_memory) {
  Sorter sorter(folder, sort_memory);
  add_rows(std::move(files), signature, Sorter(folder, sort_memory), sorter, File::scratch(folder));

  // Pieces are as small as a bounded list of them allows, since they are what is shuffled.
  const uint64_t piece_rows = 1 + (rows_read_ >> 20);
  File file = File::scratch(folder);
  std::string unwritten;
  WindowCutter cutter(signature, [&](std::string_view window, uint32_t rows) {
    if (pieces_.empty()) pieces_.emplace_back();
    if (pieces_.back().rows >= piece_rows) {
      pieces_.push_back({pieces_.back().offset + pieces_.back().bytes});
    }
    pieces_.back().bytes += window.size();
    pieces_.back().rows += rows;
    rows_ += rows;
    unwritten += window;
    if (unwritten.size() > kWrittenAtOnce) file.write(std::exchange(unwritten, {}));
  });
  sorter.finish([&](std::string_view record) { cutter.add(record); });
  cutter.end_window();
  file.write(unwritten);
  windows_ = Pages(file);
}

std::vector<uint64_t> SortedDataset::repeats_of(uint64_t row) const {
  std::vector<uint64_t> rows;
  for (auto each = std::ranges::lower_bound(repeats_, std::pair(row, row));
       each != repeats_.end() && each->first == row; ++each)
    rows.push_back(each->second);
  return rows;
}

ChunkSource SortedDataset::chunks(const ChunkOptions& options) const {
  std::vector<Piece> left(pieces_.rbegin(), pieces_.rend());
  if (options.seed) Random(*options.seed).shuffle(left);
  return [this, options, left, assigned = uint64_t{0},
          id = uint64_t{0}]() mutable -> std::optional<pb::Chunk> {
    if (left.empty()) return std::nullopt;
    pb::Chunk chunk;
    chunk.set_id(id++);
    chunk.set_progress_begin(static_cast<double>(assigned) / static_cast<double>(rows_));
    std::string& windows = *chunk.mutable_windows();
    for (const uint64_t goal = assigned + options.rows; assigned < goal && !left.empty();
         left.pop_back()) {
      windows += windows_.bytes().substr(left.back().offset, left.back().bytes);
      assigned += left.back().rows;
    }
    chunk.set_progress_end(static_cast<double>(assigned) / static_cast<double>(rows_));
    return chunk;
  };
}

}  // namespace clickmill
