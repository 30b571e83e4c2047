// Splits delimited text into cells, following RFC 4180, with any one-byte separator and LF or CRLF.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace clickmill {

inline constexpr size_t kLongestRecord = 16 << 20;
inline constexpr size_t kMostColumns = 10'000;
inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// An error in the current record. The caller that knows the file and the line adds them.
class CellError : public std::runtime_error {
 public:
  CellError(size_t column, const std::string& cause) : std::runtime_error(cause), column_(column) {}
  size_t column() const { return column_; }  // From 0.

 private:
  size_t column_;
};

// An error after which the following rows cannot be trusted, so it is never skipped as a bad row.
class FileError : public CellError {
 public:
  using CellError::CellError;
};

void refuse_too_many_columns(size_t columns);

struct Dialect {
  char separator = '\t';
  bool quoted = false;
};

// The length of the first record of `text`, with its line end; 0 if its end is not in `text`.
size_t record_length(std::string_view text, Dialect dialect);

// Reads the records of `text`, which it borrows, and passes over blank lines.
class RecordReader {
 public:
  RecordReader(std::string_view text, Dialect dialect);

  // Passes over empty rows too, and over lines that repeat `header`, which it borrows.
  void skip_fillers(std::string_view header) { header_ = header; }

  // False at the end. Throws CellError for a quote that is misplaced.
  bool next();

  // The record's cells, without quotes or surrounding spaces. They last until the next record.
  std::span<const std::string_view> cells() const { return {cells_.data(), count_}; }
  size_t begin() const { return begin_; }  // Of the record, in the text.
  size_t end() const { return end_; }
  bool spans_lines() const { return spans_lines_; }

 private:
  void split_plain(std::string_view line);
  bool split_simply_quoted(std::string_view line);
  void split_quoted(std::string_view record);

  std::string_view text_;
  Dialect dialect_;
  std::optional<std::string_view> header_;
  bool has_spaces_;
  bool spans_lines_ = false;
  size_t begin_ = 0;
  size_t end_ = 0;
  size_t count_ = 0;
  std::vector<std::string_view> cells_;
  std::string unquoted_;
};

// Sets `line` to text that a RecordReader turns back into these cells.
void write_record(std::span<const std::string_view> cells, char separator, std::string& line);

inline bool is_blank(std::string_view text) {
  return text.find_first_not_of(" \r\n") == std::string_view::npos;
}

// Whether a line is blank, or has only empty cells, as the empty rows of a spreadsheet do. A lone
// "" is a row: that is how a table of one column writes a missing value.
bool is_empty_row(std::string_view line, char separator);

// Whether a line is an empty row, or repeats the header, as it does where files were joined.
inline bool is_filler(std::string_view line, char separator, std::string_view header) {
  const char first = line.empty() ? ' ' : line[0];
  if ((first <= '"' || first == separator) && is_empty_row(line, separator)) return true;
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return !header.empty() && line.starts_with(header) && is_blank(line.substr(header.size()));
}

// Quicker than counting bytes, where lines are long.
inline size_t line_ends_in(std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at) ++count;
  return count;
}

inline std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

}  // namespace clickmill
