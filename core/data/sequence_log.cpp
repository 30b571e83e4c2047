#include "core/data/sequence_log.h"

#include <bit>
#include <charconv>
#include <numeric>

#include "core/data/block_reader.h"
#include "core/data/rows.h"
#include "core/data/sorter.h"

namespace clickmill {
namespace {

// A record for the sorter is its sequence, its time and its number in the log, and then the row.
constexpr size_t kSequenceBytes = 8;
constexpr size_t kTimeBytes = 32;
constexpr size_t kOrderBytes = kSequenceBytes + kTimeBytes + 8;

void append_time(std::string& record, std::string_view cell, size_t column) {
  const size_t end = record.size() + kTimeBytes;
  if (const std::optional<double> time = parse_number(cell)) {
    constexpr uint64_t kSign = uint64_t{1} << 63;
    const auto bits = std::bit_cast<uint64_t>(*time + 0.0);
    append_in_order(record, (bits & kSign) != 0 ? ~bits : bits | kSign);
    // Times in nanoseconds have more digits than a double.
    int64_t whole = 0;
    if (std::abs(*time) > 0x1p53) std::from_chars(cell.data(), cell.data() + cell.size(), whole);
    append_in_order(record, static_cast<uint64_t>(whole) ^ kSign);
  } else if (starts_with_year(cell)) {
    // Digit by digit, with each part padded, so that 2017-5-6 9:00 comes before 2017-05-06T10:00.
    for (int part = 0; !cell.empty() && part < 6; ++part) {
      const size_t digits = std::min(cell.find_first_not_of("0123456789"), cell.size());
      record.append(digits == 1 ? "0" : "").append(cell.substr(0, digits));
      cell.remove_prefix(std::min(digits + 1, cell.size()));
    }
    record += cell.substr(0, cell.find_first_not_of("0123456789"));
    record.resize(end, '0');
  } else {
    throw CellError(column,
                    fmt::format("the time is {}; sequence.time needs numbers, or dates that "
                                "start with the year",
                                quoted_text(cell)));
  }
  record.resize(end);
}

// Returns the number of rows.
uint64_t add_rows(std::vector<pb::Layout> files, const pb::Schema& schema, Sorter& sorter) {
  ChunkPlanner planner(std::move(files), {});
  RowParser parser(schema);
  Rows rows;
  std::string buffer;
  std::string record;
  uint64_t number = 0;
  while (const std::optional<pb::Chunk> chunk = planner.next()) {
    for (const pb::Block& block : chunk->blocks()) {
      const pb::Layout& layout = chunk->layouts(static_cast<int>(block.layout()));
      BlockReader(layout, block, buffer).for_each_row([&](std::span<const std::string_view> cells) {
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
  rows_ = add_rows(std::move(files), schema, sorter);

  // Pieces are as small as a bounded list of them allows, since they are what is shuffled.
  const uint64_t piece_rows = 1 + (rows_ >> 20);
  File file = File::scratch(folder);
  std::string unwritten;
  uint64_t written = 0;
  std::string sequence;
  float previous_label = kNoLabel;
  uint32_t in_window = 0;
  sorter.finish([&](std::string_view record) {
    const bool same = !pieces_.empty() && record.starts_with(sequence);
    sequence = record.substr(0, kSequenceBytes);
    if (!same || in_window == schema.sequence().window()) in_window = 0;
    if (in_window == 0 && (pieces_.empty() || pieces_.back().rows >= piece_rows))
      pieces_.push_back({written});

    const size_t start = unwritten.size();
    previous_label = link_row(schema, record.substr(kOrderBytes), in_window++ == 0,
                              same ? previous_label : kNoLabel, unwritten);
    written += unwritten.size() - start;
    pieces_.back().bytes = written - pieces_.back().offset;
    ++pieces_.back().rows;
    if (unwritten.size() > (1 << 20)) file.write(std::exchange(unwritten, {}));
  });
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
