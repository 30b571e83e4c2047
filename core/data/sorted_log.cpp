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

// A record for the sorter is its sequence, its time, its name and its number in the log, whether it
// is only history, and then the row.
constexpr size_t kSequenceBytes = 8;
constexpr size_t kIdentityBytes = kSequenceBytes + 16 + 17;
constexpr size_t kOrderBytes = kIdentityBytes + 8;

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

// Names that are numbers keep their order. A row with no name has its own number, and so no repeat.
void append_name(std::string& record, Cells cells, const pb::Layout& layout, uint64_t row) {
  const std::string_view cell = layout.has_unique_column() ? cells[layout.unique_column()] : "";
  const std::optional<uint64_t> hash = name_hash(cell);
  record += hash ? 'n' : 'u';
  append_moment(record, {.value = hash ? parse_number(cell).value_or(0) : 0,
                         .fine = static_cast<int64_t>(hash.value_or(row))});
}

void add_rows(std::vector<pb::Layout> files, const pb::Schema& schema, BlockReader& reader,
              Sorter& sorter) {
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
    append_name(record, cells, layout, reader.rows_read());
    append_in_order(record, reader.rows_read());
    record += reader.selected() ? 's' : 'h';
    rows.clear();
    parser.parse_row(layout, cells, rows, reader.may_hold_dots());
    parser.pack_row(rows, reader.rows_read(), record);
    sorter.add(record);
  });
}

}  // namespace

SortedLog::SortedLog(std::vector<pb::Layout> files, const pb::Schema& schema, const Path& folder,
                     size_t sort_memory) {
  Sorter sorter(folder, sort_memory);
  BlockReader reader;
  add_rows(std::move(files), schema, reader, sorter);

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

  std::string last;  // The start of the last record that was kept.
  float previous_label = kNoLabel;
  sorter.finish([&](std::string_view record) {
    if (last.starts_with(record.substr(0, kIdentityBytes))) {
      repeats_.emplace_back(number_in_order(last.substr(kIdentityBytes)),
                            number_in_order(record.substr(kIdentityBytes)));
      return;
    }
    const bool same = last.starts_with(record.substr(0, kSequenceBytes));
    last = record.substr(0, kOrderBytes);
    if (!same || window.rows == window_of(schema)) end_window();
    const RowLink link{window.rows++ == 0, record[kOrderBytes] == 'h',
                       same ? previous_label : kNoLabel};
    previous_label = link_row(schema, record.substr(kOrderBytes + 1), link, window.bytes);
    window.wanted = window.wanted || !link.only_history;
  });
  end_window();
  file.write(unwritten);
  windows_ = Pages(file);
  std::ranges::sort(repeats_);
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
