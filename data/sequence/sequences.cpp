#include "data/sequence/sequences.h"

#include <bit>

#include "data/cells/timestamp.h"
#include "data/sequence/sorter.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// A record holds the sequence key's hash, the timestamp, the row number, the RowUse and the packed
// row, in that order.
constexpr size_t kSequenceBytes = 8;
constexpr size_t kNumberAt = kSequenceBytes + 16;
constexpr size_t kOrderBytes = kNumberAt + 8;

void append_timestamp(std::string& record, const Timestamp& timestamp) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  const auto bits = std::bit_cast<uint64_t>(timestamp.value);
  append_in_order(record, (bits & kSign) != 0 ? ~bits : bits | kSign);
  append_in_order(record, static_cast<uint64_t>(timestamp.fine) ^ kSign);
}

Timestamp time_of(Cells cells, const pb::Layout& layout) {
  if (!layout.has_time_column()) return {};
  const Cell cell = cells[layout.time_column()];
  if (const std::optional<Timestamp> time = parse_timestamp(cell)) return *time;
  throw CellError(
      layout.time_column(),
      fmt::format("the time is {}; sequence.time needs numbers, or dates that start with the year",
                  quoted_cell(cell)));
}

}  // namespace

std::string_view RecordMaker::make(const pb::Layout& layout, Cells cells, uint64_t number,
                                   RowUse use) {
  uint64_t sequence = 0;
  for (const uint32_t column : layout.key_columns())
    sequence = name_hash(cells[column], sequence).value_or(hash_bytes("", sequence));
  record_.clear();
  append_in_order(record_, sequence);
  append_timestamp(record_, time_of(cells, layout));
  append_in_order(record_, number);
  record_ += static_cast<char>(use);
  rows_.clear();
  parser_.parse_row(layout, cells, rows_);
  parser_.pack_row(rows_, record_);
  return record_;
}

uint64_t number_of_record(std::string_view record) {
  return number_in_order(record.substr(kNumberAt));
}

void add_to_number(char* record, uint64_t rows) {
  const uint64_t number = number_of_record({record, kOrderBytes}) + rows;
  write_at(record + kNumberAt, 0, __builtin_bswap64(number));
}

RowUse use_of_record(std::string_view record) { return static_cast<RowUse>(record[kOrderBytes]); }

void WindowCutter::add(std::string_view record) {
  const bool same = record.substr(0, kSequenceBytes) == sequence_;
  sequence_ = record.substr(0, kSequenceBytes);
  if (!same || rows_ == window_of(signature_)) end_window();
  const RowLink link{rows_++ == 0, use_of_record(record) == RowUse::kHistory,
                     same ? previous_label_ : kNoLabel, number_of_record(record)};
  previous_label_ = link_row(signature_, record.substr(kOrderBytes + 1), link, window_);
  wanted_ = wanted_ || !link.only_history;
}

void WindowCutter::end_window() {
  if (std::exchange(wanted_, false)) use_(window_, rows_);
  window_.clear();
  rows_ = 0;
}

}  // namespace clickmill
