#include "core/data/sorted_log.h"

#include <bit>
#include <numeric>

#include "core/data/block_reader.h"
#include "core/data/moment.h"
#include "core/data/rows.h"
#include "core/data/sorter.h"
#include "proto/schema_facts.h"

namespace clickmill {
namespace {

// A record for the sorter is its sequence, its time and its number in the log, what it is read for,
// and then the row.
constexpr size_t kSequenceBytes = 8;
constexpr size_t kNumberAt = kSequenceBytes + 16;
constexpr size_t kOrderBytes = kNumberAt + 8;
constexpr char kSelected = 's';
constexpr char kHistory = 'h';
constexpr char kOnlyForRepeats = 'r';

struct Window {
  std::string bytes;
  uint32_t rows = 0;
  bool wanted = false;  // Whether it is more than history.
};

void append_moment(std::string& record, const Moment& moment) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const auto bits = std::bit_cast<uint64_t>(moment.value);
  append_in_order(record, (bits & kSign) != 0 ? ~bits : bits | kSign);
  append_in_order(record, static_cast<uint64_t>(moment.fine) ^ kSign);
}

Moment time_of(Cells cells, const pb::Layout& layout) {
  if (!layout.has_time_column()) return {};
  const std::string_view cell = cells[layout.time_column()];
  if (const std::optional<Moment> time = parse_moment(cell)) return *time;
  throw CellError(
      layout.time_column(),
      fmt::format("the time is {}; sequence.time needs numbers, or dates that start with the year",
                  quoted_text(cell)));
}

// Calls add(record, name) for each row.
void read_records(std::vector<pb::Layout> files, const pb::Schema& schema, BlockReader& reader,
                  const auto& add) {
  const RowParser parser(schema);
  Rows rows;
  std::string record;
  scan_log(std::move(files), reader, [&](const pb::Layout& layout, Cells cells) {
    uint64_t sequence = 0;
    for (const uint32_t column : layout.key_columns())
      sequence = name_hash(cells[column], sequence).value_or(hash_bytes("", sequence));
    record.clear();
    append_in_order(record, sequence);
    append_moment(record, time_of(cells, layout));
    append_in_order(record, reader.rows_read());
    record += reader.selected()                        ? kSelected
              : layout.selection().others_as_history() ? kHistory
                                                       : kOnlyForRepeats;
    rows.clear();
    parser.parse_row(layout, cells, rows, reader.may_hold_dots());
    parser.pack_row(rows, reader.rows_read(), record);
    add(record,
        layout.has_unique_column() ? name_hash(cells[layout.unique_column()]) : std::nullopt);
  });
}

}  // namespace

// Rows with a name are first sorted by that, which brings each before its repeats.
void SortedLog::add_rows(std::vector<pb::Layout> files, const pb::Schema& schema, Sorter by_name,
                         Sorter& sorter, BlockReader& reader) {
  const bool predicting = !files.empty() && !files[0].skip_empty_rows();
  const auto keep = [&](std::string_view record) {
    if (record[kOrderBytes] != kOnlyForRepeats) sorter.add(record);
  };
  read_records(
      std::move(files), schema, reader, [&](std::string_view record, std::optional<uint64_t> name) {
        if (!name) return keep(record);
        std::string named;
        append_in_order(named, *name);
        by_name.add(named.append(record.substr(kNumberAt, sizeof(uint64_t))).append(record));
      });
  std::optional<uint64_t> last_name;
  uint64_t first = 0;
  by_name.finish([&](std::string_view named) {
    const std::string_view record = named.substr(2 * sizeof(uint64_t));
    const uint64_t number = number_in_order(record.substr(kNumberAt));
    if (last_name != number_in_order(named)) {
      last_name = number_in_order(named);
      first = number;
      return keep(record);
    }
    repeated_rows_ += record[kOrderBytes] == kSelected ? 1 : 0;
    if (predicting) repeats_.emplace_back(first, number);
  });
  std::ranges::sort(repeats_);
}

SortedLog::SortedLog(std::vector<pb::Layout> files, const pb::Schema& schema, const Path& folder,
                     size_t sort_memory) {
  Sorter sorter(folder, sort_memory);
  BlockReader reader;
  add_rows(std::move(files), schema, Sorter(folder, sort_memory), sorter, reader);
  bad_rows_ = reader.bad_rows();

  // Pieces are as small as a bounded list of them allows, since they are what is shuffled.
  const uint64_t piece_rows = 1 + (reader.rows_read() >> 20);
  File file = File::scratch(folder);
  std::string unwritten;
  Window window;
  const auto end_window = [&] {
    const Window ended = std::exchange(window, {});
    if (!ended.wanted) return;
    if (pieces_.empty()) pieces_.emplace_back();
    if (pieces_.back().rows >= piece_rows) {
      pieces_.push_back({pieces_.back().offset + pieces_.back().bytes});
    }
    pieces_.back().bytes += ended.bytes.size();
    pieces_.back().rows += ended.rows;
    rows_ += ended.rows;
    unwritten += ended.bytes;
    if (unwritten.size() > (1 << 20)) file.write(std::exchange(unwritten, {}));
  };

  std::string sequence;
  float previous_label = kNoLabel;
  sorter.finish([&](std::string_view record) {
    const bool same = record.substr(0, kSequenceBytes) == sequence;
    sequence = record.substr(0, kSequenceBytes);
    if (!same || window.rows == window_of(schema)) end_window();
    const RowLink link{window.rows++ == 0, record[kOrderBytes] == kHistory,
                       same ? previous_label : kNoLabel};
    previous_label = link_row(schema, record.substr(kOrderBytes + 1), link, window.bytes);
    window.wanted = window.wanted || !link.only_history;
  });
  end_window();
  file.write(unwritten);
  windows_ = Pages(file);
}

std::vector<uint64_t> SortedLog::repeats_of(uint64_t row) const {
  std::vector<uint64_t> rows;
  for (auto each = std::ranges::lower_bound(repeats_, std::pair(row, row));
       each != repeats_.end() && each->first == row; ++each)
    rows.push_back(each->second);
  return rows;
}

ChunkSource SortedLog::chunks(const ChunkOptions& options) const {
  std::vector<Piece> left(pieces_.rbegin(), pieces_.rend());
  if (options.seed) Random(*options.seed).shuffle(left);
  return [this, options, left, dealt = uint64_t{0},
          id = uint64_t{0}]() mutable -> std::optional<pb::Chunk> {
    if (left.empty()) return std::nullopt;
    pb::Chunk chunk;
    chunk.set_id(id++);
    chunk.set_progress_begin(static_cast<double>(dealt) / static_cast<double>(rows_));
    std::string& windows = *chunk.mutable_windows();
    for (const uint64_t goal = dealt + options.rows; dealt < goal && !left.empty();
         left.pop_back()) {
      windows += windows_.bytes().substr(left.back().offset, left.back().bytes);
      dealt += left.back().rows;
    }
    chunk.set_progress_end(static_cast<double>(dealt) / static_cast<double>(rows_));
    return chunk;
  };
}

}  // namespace clickmill
