#include "core/data/sequence_log.h"

#include <bit>
#include <numeric>

#include "core/data/block_reader.h"
#include "core/data/moment.h"
#include "core/data/rows.h"
#include "core/data/sorter.h"

namespace clickmill {
namespace {

// A record for the sorter is its sequence, its time and its number in the log, whether it is only
// history, and then the row.
constexpr size_t kSequenceBytes = 8;
constexpr size_t kTimeBytes = 16;
constexpr size_t kOrderBytes = kSequenceBytes + kTimeBytes + 8;

struct Window {
  std::string bytes;
  uint32_t rows = 0;
  bool wanted = false;  // Whether it is more than history.
};

void append_time(std::string& record, std::string_view cell, size_t column) {
  const std::optional<Moment> time = parse_moment(cell);
  if (!time) {
    throw CellError(
        column,
        fmt::format(
            "the time is {}; sequence.time needs numbers, or dates that start with the year",
            quoted_text(cell)));
  }
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const auto bits = std::bit_cast<uint64_t>(time->value);
  append_in_order(record, (bits & kSign) != 0 ? ~bits : bits | kSign);
  append_in_order(record, static_cast<uint64_t>(time->fine) ^ kSign);
}

// Returns the number of rows.
uint64_t add_rows(std::vector<pb::Layout> files, const pb::Schema& schema, Sorter& sorter) {
  ChunkPlanner planner(std::move(files), {});
  RowParser parser(schema);
  Rows rows;
  BlockBuffer buffer;
  std::string record;
  uint64_t number = 0;
  while (const std::optional<pb::Chunk> chunk = planner.next()) {
    for (const pb::Block& block : chunk->blocks()) {
      const pb::Layout& layout = chunk->layouts(static_cast<int>(block.layout()));
      BlockReader reader(layout, block, buffer);
      reader.for_each_row([&](std::span<const std::string_view> cells) {
        uint64_t sequence = 0;
        for (const uint32_t column : layout.key_columns()) {
          sequence = hash_bytes(
              is_missing(cells[column]) ? "" : without_zero_fraction(cells[column]), sequence);
        }
        record.clear();
        append_in_order(record, sequence);
        append_time(record, layout.has_time_column() ? cells[layout.time_column()] : "0",
                    layout.time_column());
        append_in_order(record, number);
        record += reader.selected() ? "s" : "h";
        rows.clear();
        parser.parse_row(layout, cells, rows);
        parser.pack_row(rows, number++, record);
        sorter.add(record);
      });
    }
  }
  return number;
}

}  // namespace

SequenceLog::SequenceLog(std::vector<pb::Layout> files, const pb::Schema& schema,
                         const Path& folder, size_t sort_memory) {
  Sorter sorter(folder, sort_memory);
  const uint64_t rows = add_rows(std::move(files), schema, sorter);

  // Pieces are as small as a bounded list of them allows, since they are what is shuffled.
  const uint64_t piece_rows = 1 + (rows >> 20);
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
    if (!same || window.rows == schema.sequence().window()) end_window();
    const RowLink link{window.rows++ == 0, record[kOrderBytes] == 'h',
                       same ? previous_label : kNoLabel};
    previous_label = link_row(schema, record.substr(kOrderBytes + 1), link, window.bytes);
    window.wanted = window.wanted || !link.only_history;
  });
  end_window();
  file.write(unwritten);
  windows_ = Pages(file);
}

ChunkSource SequenceLog::chunks(const ChunkOptions& options) const {
  std::vector<Piece> left(pieces_.rbegin(), pieces_.rend());
  if (options.seed) Random(*options.seed).shuffle(left);
  return [this, options, left, dealt = uint64_t{0},
          id = uint64_t{0}]() mutable -> std::optional<pb::Chunk> {
    if (left.empty()) return std::nullopt;
    pb::Chunk chunk;
    chunk.set_id(id++);
    chunk.set_progress_begin(static_cast<double>(dealt) / static_cast<double>(rows_));
    std::string& windows = *chunk.add_blocks()->mutable_windows();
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
