#include "data/text/records.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bytes.h"
#include "base/text/text.h"

namespace clickmill {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Bit i is set where byte i of the 64 at `bytes` is `wanted`. Cells are a few bytes long, so a
// search for each would spend its time on mispredicted branches.
uint64_t positions_of(char wanted, const char* bytes) {
  uint64_t positions = 0;
#ifdef __SSE2__
  for (size_t i = 0; i < 4; ++i) {
    const __m128i same = _mm_cmpeq_epi8(
        _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes) + i), _mm_set1_epi8(wanted));
    positions |= uint64_t{static_cast<uint16_t>(_mm_movemask_epi8(same))} << (16 * i);
  }
#else
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kLowBits = 0x7f * kOnes;
  constexpr uint64_t kGatherHighBits = 0x0002040810204081;
  for (size_t word = 0; word < 8; ++word) {
    const uint64_t x = read_at<uint64_t>(bytes, word) ^ (kOnes * static_cast<uint8_t>(wanted));
    const uint64_t zero_bytes = ~(((x & kLowBits) + kLowBits) | x | kLowBits);
    positions |= (zero_bytes * kGatherHighBits >> 56) << (8 * word);
  }
#endif
  return positions;
}

// The closing quote of the cell whose opening quote is at `open`. Two quotes stand for one.
size_t closing_quote(std::string_view text, size_t open) {
  size_t at = text.find('"', open + 1);
  while (at != kNowhere && text.substr(at + 1).starts_with('"')) at = text.find('"', at + 2);
  return at;
}

// A quote is special only where it is the first thing in a cell.
bool opens_cell(std::string_view record, size_t quote, char separator) {
  while (quote > 0 && record[quote - 1] == ' ' && separator != ' ') --quote;
  return quote == 0 || record[quote - 1] == separator;
}

}  // namespace

void refuse_too_many_columns(size_t columns) {
  if (columns > kMostColumns)
    throw CellError(kMostColumns, "the line has over " + with_commas(kMostColumns) +
                                      " columns, which is the limit");
}

bool is_empty_row(std::string_view line, char separator) {
  bool separated = false;
  bool quotes = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line.substr(at, 2) == "\"\"") {
      quotes = true;
      ++at;
    } else if (line[at] != ' ' && line[at] != '\r' && line[at] != '\n') {
      if (line[at] != separator) return false;
      separated = true;
    }
  }
  return separated || !quotes;
}

void write_record(std::span<const std::string_view> cells, char separator, std::string& line) {
  size_t bytes = cells.size();
  for (const std::string_view cell : cells) bytes += cell.size();
  line.assign(bytes, separator);
  char* end = line.data();
  for (const std::string_view cell : cells) end = std::copy(cell.begin(), cell.end(), end) + 1;
  size_t special = 0;
  for (const char letter : line)
    special += static_cast<int>(letter == separator) | static_cast<int>(letter == '"') |
               static_cast<int>(letter == '\n') | static_cast<int>(letter == '\r');
  if (special > cells.size() || is_blank(std::string_view(line).substr(0, bytes - 1))) {
    line.clear();
    for (const std::string_view cell : cells) {
      line += '"';
      for (const char letter : cell) line.append(letter == '"' ? 2 : 1, letter);
      line += {'"', separator};
    }
  }
  line.back() = '\n';
}

size_t record_length(std::string_view text, Dialect dialect) {
  size_t newline = text.find('\n');
  for (size_t at = 0; dialect.quoted && newline != kNowhere; ++at) {
    at = text.substr(0, newline).find('"', at);
    if (at == kNowhere) break;
    if (!opens_cell(text, at, dialect.separator)) continue;
    at = closing_quote(text, at);
    if (at == kNowhere) return 0;
    if (at > newline) newline = text.find('\n', at);
  }
  return newline == kNowhere ? 0 : newline + 1;
}

RecordReader::RecordReader(std::string_view text, Dialect dialect)
    : text_(text),
      dialect_{dialect.separator, dialect.quoted && text.find('"') != kNowhere},
      has_spaces_(text.find(' ') != kNowhere) {}

bool RecordReader::next() {
  while (end_ < text_.size()) {
    begin_ = end_;
    const std::string_view rest = text_.substr(begin_);
    const auto take = [&](size_t length) {
      std::string_view record = length > 0 ? rest.substr(0, length) : rest;
      end_ = begin_ + record.size();
      while (record.ends_with('\n') || record.ends_with('\r')) record.remove_suffix(1);
      return record;
    };
    const std::string_view line = take(rest.find('\n') + 1);
    if (header_ ? is_filler(line, dialect_.separator, *header_) : is_blank(line)) continue;

    spans_lines_ = false;
    if (!dialect_.quoted || line.find('"') == kNowhere) {
      split_plain(line);
    } else if (!split_simply_quoted(line)) {
      const std::string_view record = take(record_length(rest, dialect_));
      spans_lines_ = record.size() > line.size();
      split_quoted(record);
    }
    refuse_too_many_columns(count_);
    if (has_spaces_) std::transform(&cells_[0], &cells_[0] + count_, &cells_[0], trimmed);
    return true;
  }
  return false;
}

void RecordReader::split_plain(std::string_view line) {
  const char* start = line.data();
  const char* const end = start + line.size();
  size_t count = 0;
  for (const char* at = start; at < end; at += 64) {
    if (cells_.size() <= count + 64) {
      refuse_too_many_columns(count);
      cells_.resize(2 * (count + 64));
    }
    uint64_t separators = 0;
    if (text_.data() + text_.size() - at >= 64) {
      separators = positions_of(dialect_.separator, at);
    } else {
      char last[64] = {};
      std::copy(at, end, last);
      separators = positions_of(dialect_.separator, last);
    }
    if (end - at < 64) separators &= (uint64_t{1} << (end - at)) - 1;
    for (std::string_view* cells = cells_.data(); separators != 0; separators &= separators - 1) {
      const char* separator = at + std::countr_zero(separators);
      cells[count++] = {start, separator};
      start = separator + 1;
    }
  }
  cells_[count] = {start, end};
  count_ = count + 1;
}

// A fast path for the usual case, in which quotes surround cells that do not need them. Returns
// false if the line has any other quote.
bool RecordReader::split_simply_quoted(std::string_view line) {
  if (line.size() >= kMostColumns)
    return false;  // A quoted cell may have any number of separators.
  split_plain(line);
  auto quotes = std::ranges::count(line, '"');
  for (std::string_view& cell : std::span(cells_).first(count_)) {
    if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') continue;
    cell = cell.substr(1, cell.size() - 2);
    quotes -= 2;
  }
  return quotes == 0;
}

void RecordReader::split_quoted(std::string_view record) {
  unquoted_.clear();
  unquoted_.reserve(record.size());  // So that cells already in it do not move.
  cells_.clear();
  for (size_t start = 0; start <= record.size();) {
    refuse_too_many_columns(cells_.size());
    size_t end = std::min(record.find(dialect_.separator, start), record.size());
    const std::string_view cell = trimmed(record.substr(start, end - start));
    if (cell.starts_with('"')) {
      const size_t open = cell.data() - record.data();
      const size_t close = closing_quote(record, open);
      if (close == kNowhere) {
        throw FileError(
            cells_.size(),
            "a quote opens here and never closes; if it is plain text, set data.quotes=false");
      }
      end = std::min(record.find(dialect_.separator, close), record.size());
      if (!trimmed(record.substr(close + 1, end - close - 1)).empty()) {
        constexpr const char* kCause =
            "text follows a closing quote; if quotes are plain text, set data.quotes=false";
        if (spans_lines_) throw FileError(cells_.size(), kCause);
        throw CellError(cells_.size(), kCause);
      }
      const size_t first = unquoted_.size();
      for (size_t at = open + 1; at < close; at += record[at] == '"' ? 2 : 1) {
        unquoted_ += record[at];
      }
      cells_.push_back(std::string_view(unquoted_).substr(first));
    } else {
      cells_.push_back(cell);
    }
    start = end + 1;
  }
  count_ = cells_.size();
}

}  // namespace clickmill
