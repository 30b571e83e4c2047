#include "core/data/log_file.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/data/cells.h"
#include "core/data/text_stream.h"

namespace clickmill {
namespace {

constexpr size_t kCriteoCounts = 13;
constexpr size_t kCriteoFields = 39;
constexpr size_t kMostColumns = 10'000;

std::vector<std::string> criteo_fields() {
  std::vector<std::string> names;
  for (size_t i = 0; i < kCriteoFields; ++i) {
    names.push_back(i < kCriteoCounts ? fmt::format("I{}", i + 1)
                                      : fmt::format("C{}", i + 1 - kCriteoCounts));
  }
  return names;
}

void refuse_other_formats(std::string_view head, const Path& path) {
  const auto refuse = [&](std::string_view what, std::string_view fix) {
    throw bad_input("{}:1:1: this is {}; {}", path.string(), what, fix);
  };
  constexpr std::string_view kExport = "save it as CSV or TSV, plain or gzip";
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    refuse("UTF-16", "save it as UTF-8");
  }
  if (head.starts_with("PAR1\x15")) refuse("Parquet", kExport);
  if (head.starts_with("PK\x03\x04")) refuse("a zip archive or a workbook", kExport);
  if (head.starts_with("\x28\xb5\x2f\xfd")) refuse("zstd", kExport);
  const std::string_view line = head.substr(0, head.find('\n'));
  if (line.find('\0') != std::string_view::npos) refuse("not text, or is UTF-16", kExport);
  const size_t carriage_return = line.find('\r');
  if (line.size() == head.size() && carriage_return != std::string_view::npos &&
      carriage_return + 1 < line.size()) {
    refuse("text whose lines end in CR alone", "save it with LF or CRLF");
  }
}

// The one that the first line has most of, outside quotes. Names may hold spaces, so a space is the
// separator only where there is no other.
char separator_of(std::string_view head) {
  head.remove_prefix(std::min(head.find_first_not_of(" \r\n"), head.size()));
  std::string outside;
  bool in_quotes = false;
  for (const char letter : head.substr(0, head.find('\n'))) {
    if (letter == '"') in_quotes = !in_quotes;
    if (!in_quotes) outside += letter;
  }
  const auto count = [&](char separator) { return std::ranges::count(outside, separator); };
  constexpr std::string_view kSeparators = "\t,;|";
  const char best = *std::ranges::max_element(kSeparators, {}, count);
  const std::string_view second = head.substr(std::min(head.find('\n'), head.size() - 1) + 1);
  const bool spaced =
      count(' ') > 1 && std::ranges::count(second.substr(0, second.find('\n')), ' ') >= count(' ');
  return count(best) == 0 && spaced ? ' ' : best;
}

// A header's names are not numbers, and Criteo's rows start with 13 or 14 cells that are. One cell
// may be wrong, and is then reported as any other bad cell is.
bool is_criteo_row(std::span<const std::string_view> cells) {
  if (cells.size() != kCriteoFields && cells.size() != kCriteoFields + 1) return false;
  const auto is_text = [](std::string_view cell) {
    return !is_missing(cell) && !parse_number(cell);
  };
  return std::ranges::count_if(cells.first(kCriteoCounts), is_text) <= 1;
}

// The width of Criteo's layout, with or without the label, if the text has it. Rows vote, so that a
// short first row is reported as one.
std::optional<size_t> criteo_width(std::string_view head, Dialect dialect) {
  RecordReader reader(head, dialect);
  if (!reader.next()) return std::nullopt;
  const auto first = reader.cells();
  const bool numbered = first.size() > 2 && first[1] == "1" && first[2] == "2" &&
                        first.back() == std::to_string(first.size() - 1);
  if (numbered || !(is_criteo_row(first) || parse_label(first[0]))) return std::nullopt;
  int labelled = 0;
  int unlabelled = 0;
  do {
    if (is_criteo_row(reader.cells())) {
      ++(reader.cells().size() > kCriteoFields ? labelled : unlabelled);
    }
  } while (labelled + unlabelled < 9 && reader.next());
  if (labelled + unlabelled == 0) return std::nullopt;
  return kCriteoFields + (labelled >= unlabelled ? 1 : 0);
}

bool has_quoted_line_break(std::string_view head, Dialect dialect) {
  while (const size_t length = record_length(head, dialect)) {
    if (head.find('\n') + 1 < length) return true;
    head.remove_prefix(length);
  }
  return false;
}

void read_header(std::string_view head, LogFile& file) {
  RecordReader reader(head, dialect_of(file.layout));
  reader.next();
  file.header_line += std::ranges::count(head.substr(0, reader.begin()), '\n');
  file.layout.set_first_byte(file.layout.first_byte() + reader.end());
  if (reader.cells().size() > kMostColumns) {
    throw CellError(kMostColumns, fmt::format("a file may have {} columns at most", kMostColumns));
  }
  std::set<std::string_view> seen;
  for (const std::string_view name : reader.cells()) {
    if (!name.empty() && !seen.insert(name).second) {
      throw CellError(file.columns.size(),
                      fmt::format("two columns are named {}; the first line must be a header, "
                                  "unless the file has Criteo's layout",
                                  quoted_text(name)));
    }
    file.columns.emplace_back(name);
  }
}

// The same for any form of a file, and any order of its columns.
uint64_t fingerprint_of_rows(std::string_view rows, char separator) {
  constexpr int kRows = 32;
  uint64_t sum = 0;
  RecordReader reader(rows, {separator, false});
  for (int row = 0; row < kRows && reader.next(); ++row) {
    for (std::string_view cell : reader.cells()) {
      if (cell.starts_with('"')) cell.remove_prefix(1);
      if (cell.ends_with('"')) cell.remove_suffix(1);
      if (!is_missing(cell)) sum += hash_bytes(without_zero_fraction(cell), row);
    }
  }
  return sum;
}

std::optional<LogFile> open_file(const Path& path, bool quotes) {
  constexpr size_t kHeadBytes = 128 << 10;
  TextStream stream(path);
  std::string text;
  stream.read(text, kHeadBytes);
  refuse_other_formats(text, path);
  while (text.size() >= kHeadBytes && text.find('\n') == std::string::npos &&
         stream.read(text, text.size())) {
    if (text.size() > kLongestRecord) {
      throw bad_input("{}:1:1: the line is longer than {} MiB", path.string(),
                      kLongestRecord >> 20);
    }
  }
  std::string_view head = text;
  LogFile file;
  if (head.starts_with("\xef\xbb\xbf")) file.layout.set_first_byte(3);
  head.remove_prefix(file.layout.first_byte());
  if (is_blank(head) && !stream.read(text, 1)) {
    return std::nullopt;
  }
  head = std::string_view(text).substr(file.layout.first_byte());

  const char separator = separator_of(head);
  file.layout.set_path(path);
  file.layout.set_full_path(std::filesystem::absolute(path));

  file.layout.set_stored_bytes(stream.stored_bytes());
  file.layout.set_separator(separator);
  file.layout.set_quoted(quotes);
  file.layout.set_streamed(stream.compressed() ||
                           has_quoted_line_break(head, dialect_of(file.layout)));
  try {
    if (const auto width = criteo_width(head, dialect_of(file.layout))) {
      file.columns = criteo_fields();
      if (*width > kCriteoFields) file.columns.insert(file.columns.begin(), "label");
    } else {
      read_header(head, file);
    }
  } catch (const CellError& error) {
    throw bad_input("{}:{}:{}: {}", path.string(), file.header_line, error.column() + 1,
                    error.what());
  }
  file.layout.set_columns(file.columns.size());
  file.fingerprint =
      fingerprint_of_rows(std::string_view(text).substr(file.layout.first_byte()), separator);
  return file;
}

}  // namespace

std::optional<int> LogFile::find(std::string_view column) const {
  auto found = std::ranges::find(columns, column);
  if (found == columns.end()) {
    found =
        std::ranges::find_if(columns, [&](const auto& name) { return same_name(name, column); });
  }
  if (found == columns.end()) return std::nullopt;
  return static_cast<int>(found - columns.begin());
}

int LogFile::require(std::string_view column, std::string_view wanted_for) const {
  if (const auto found = find(column)) return *found;
  throw bad_input("{}:{}:1: no column is named {}, which {}{}", layout.path(), header_line,
                  quoted_text(column), wanted_for, suggestion(column, columns));
}

std::vector<LogFile> open_log(const std::vector<std::string>& patterns,
                              const DataSettings& settings) {
  // A log this small is held in memory while it is shuffled anyway. Streaming it makes the order of
  // rows, and so the model, the same whatever the form of the files.
  constexpr uint64_t kSmallLog = 64 << 20;
  std::vector<LogFile> files;
  uint64_t bytes = 0;
  for (const Path& path : find_files(patterns)) {
    if (auto file = open_file(path, settings.quotes)) {
      bytes += file->layout.stored_bytes();
      file->index = files.size();
      files.push_back(std::move(*file));
    }
  }
  for (LogFile& file : files) {
    if (settings.multiline || bytes <= kSmallLog) file.layout.set_streamed(true);
  }
  return files;
}

std::vector<pb::Layout> bind_columns(const std::vector<LogFile>& files, const pb::Schema& schema,
                                     bool with_label) {
  std::vector<pb::Layout> layouts;
  for (const LogFile& file : files) {
    pb::Layout& layout = layouts.emplace_back(file.layout);
    for (const pb::Field& field : schema.fields()) {
      const bool has_column = field.kind() != pb::Field::PREVIOUS_LABEL;
      layout.add_field_columns(has_column ? file.require(field.name(), "the model reads") : -1);
    }
    for (const std::string& name : schema.sequence().key()) {
      layout.add_key_columns(file.require(name, "sequence.key names"));
    }
    if (const std::string& time = schema.sequence().time(); !time.empty()) {
      layout.set_time_column(file.require(time, "sequence.time names"));
    }
    layout.set_skip_empty_rows(with_label);
    layout.set_label_may_be_missing(!with_label || schema.unlabelled());
    if (!layout.label_may_be_missing() ||
        ((with_label || schema.has_sequence()) && file.find(schema.label()))) {
      layout.set_label_column(file.require(schema.label(), "holds the label"));
    }
  }
  return layouts;
}

bool is_criteo_count(const LogFile& file, int column) {
  const std::vector<std::string> names = criteo_fields();
  const auto is_it = [&](const std::string& name) { return same_name(name, file.columns[column]); };
  return std::any_of(names.begin(), names.begin() + kCriteoCounts, is_it) &&
         std::ranges::all_of(names,
                             [&](const std::string& name) { return file.find(name).has_value(); });
}

}  // namespace clickmill
