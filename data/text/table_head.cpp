#include "data/text/table_head.h"

#include <algorithm>
#include <climits>
#include <set>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "data/cells/parsing.h"

namespace clickmill {
namespace {

constexpr size_t kCriteoFields = 39;
constexpr int kMostTitles = 20;
constexpr std::string_view kSeparators = "\t;,|\x01 ";
constexpr size_t kVotingRows = 50;

using Record = std::vector<std::string>;

// A malformed record becomes one empty cell here. Its error is reported when rows are read.
std::vector<Record> first_records(std::string_view text, Dialect dialect, size_t most) {
  std::vector<Record> records;
  for (RecordReader reader(text, dialect); records.size() < most;) {
    try {
      if (!reader.next()) break;
      records.emplace_back(reader.cells().begin(), reader.cells().end());
    } catch (const CellError&) {
      records.emplace_back(1);
    }
    const bool may_be_cut = reader.end() == text.size() && !text.ends_with('\n');
    if (may_be_cut && records.size() > 2) records.pop_back();
  }
  return records;
}

int64_t filled(const Record& record) { return std::ssize(record) - std::ranges::count(record, ""); }

// Whether the cell is a number, true or false, and so cannot be a column's name.
bool is_value(std::string_view cell) {
  return parse_number(cell) || parse_truth(cell) || with_decimal_point(cell);
}

bool is_text(std::string_view cell) { return !is_missing_number(cell) && !is_value(cell); }

// Whether the first record has several cells, and most of those after it have as many.
bool starts_table(const std::vector<Record>& records) {
  return !records.empty() && records[0].size() > 1 &&
         2 * std::ranges::count(records, records[0].size(), &Record::size) > std::ssize(records);
}

// Among the separators that make a table, picks a tab, or else the commonest in the first line.
// Names may hold spaces, so a space comes last. If none makes a table, the first line alone
// decides.
char separator_of(std::string_view text, bool quoted) {
  char best = '\t';
  std::pair<bool, size_t> best_score = {false, 1};
  for (const char separator : kSeparators) {
    const std::vector<Record> records = first_records(text, {separator, quoted}, kVotingRows);

    const bool table = starts_table(records);
    const size_t width = records[0].size();
    const bool others_failed = best_score.second == 1 || (table && !best_score.first);
    if (separator == ' ' && !(others_failed && (table || width > 2))) continue;
    if (table && separator == '\t') return separator;
    if (std::pair(table, width) <= best_score) continue;
    best = separator;
    best_score = {table, width};
  }
  if (best_score.second > 1) return best;
  // A first line that is broken or too wide is reported under the separator that it has most of.
  const std::string_view line = text.substr(0, text.find('\n'));
  return *std::ranges::max_element(kSeparators.begin(), kSeparators.end() - 1, {},
                                   [&](char each) { return std::ranges::count(line, each); });
}

// Criteo's rows start with 13 or 14 numbers. One cell may be wrong, and is then reported as any
// other bad cell is.
bool is_criteo_row(const Record& cells) {
  return (cells.size() == kCriteoFields || cells.size() == kCriteoFields + 1) &&
         std::count_if(cells.begin(), cells.begin() + kCriteoCounts, is_text) <= 1;
}

// The width of Criteo's layout, with or without the label, if the records have it. Rows vote, so
// that a short first row is reported as one.
std::optional<size_t> criteo_width(const std::vector<Record>& records) {
  if (!is_criteo_row(records[0]) && !(is_value(records[0][0]) && parse_label(records[0][0])))
    return std::nullopt;
  int labelled = 0;
  int unlabelled = 0;
  for (const Record& record : records) {
    if (is_criteo_row(record)) ++(record.size() > kCriteoFields ? labelled : unlabelled);
  }
  if (labelled + unlabelled == 0) return std::nullopt;
  return kCriteoFields + (labelled >= unlabelled ? 1 : 0);
}

// Whether `records` start a table, and all that is `above` them is a comment or has fewer cells. A
// line that could be a row is no title.
bool is_below_titles(const std::vector<Record>& records, const std::vector<Record>& above,
                     char separator) {
  const bool row = std::ranges::any_of(records[0], is_value);
  if (!starts_table(records) || (row && separator == ' ')) return false;
  return std::ranges::all_of(above, [&](const Record& title) {
    const bool unnamed_index = title[0].empty() && filled(title) > 1;
    if (title[0].starts_with("# ") && !row) return true;
    return filled(title) < (row ? 2 : filled(records[0])) && !unnamed_index && !is_value(title[0]);
  });
}

// A name that is also a value could be chance, unless all the names are there.
bool has_known_names(const Record& record, const std::vector<std::string>& names) {
  absl::flat_hash_set<std::string> cells;
  for (const std::string& cell : record) cells.insert(absl::AsciiStrToLower(cell));
  const auto is_there = [&](const std::string& name) {
    return !name.empty() && cells.contains(absl::AsciiStrToLower(name));
  };
  return std::ranges::any_of(
             names, [&](const std::string& name) { return is_there(name) && !is_value(name); }) ||
         (names.size() > 1 && std::ranges::all_of(names, is_there));
}

void find_table(std::string_view text, const Expected& expected, TableHead& head) {
  const bool quoted = head.dialect.quoted;
  head.dialect.separator = separator_of(text, quoted);
  const std::vector<Record> top = first_records(text, head.dialect, kVotingRows);
  // If the top already is a table, a later line with many of another separator is a row that holds
  // a list.
  bool settled = starts_table(top) && filled(top[0]) > 1;
  if ((settled || top[0].size() == 1) && has_known_names(top[0], expected.names)) return;
  const bool full = filled(top[0]) == std::ssize(top[0]);
  if (settled && (full || expected.headerless) && !top[0][0].starts_with("# ")) return;

  RecordReader lines(text, {'\n', false});
  for (int line = 0; line <= kMostTitles && lines.next(); ++line) {
    const std::string_view rest = text.substr(lines.begin());
    const Dialect dialect{settled ? head.dialect.separator : separator_of(rest, quoted), quoted};
    const std::string above(text.substr(0, lines.begin()));
    if (line > 0 && !is_blank(above) &&
        is_below_titles(first_records(rest, dialect, kVotingRows),
                        first_records(above, {dialect.separator, false}, line),
                        dialect.separator)) {
      head.dialect = dialect;
      head.titles = line;
      settled = true;
      head.first_byte = lines.begin();
    }
  }
}

// Whether `test` holds for some cell of a column, and for all that are not missing.
bool column_is(std::span<const Record> rows, size_t column, bool (*test)(std::string_view)) {
  bool any = false;
  for (const Record& row : rows) {
    if (column >= row.size() || is_missing_number(row[column])) continue;
    if (!test(row[column])) return false;
    any = true;
  }
  return any;
}

// Whether the first line is 0, 1, 2 and so on, which is how pandas names unnamed columns, with or
// without its index in front. One number is lacking if the label was dropped. A short line could be
// a row, and then counts only above text.
bool is_numbering(const std::vector<Record>& records) {
  const Record& first = records[0];
  const size_t start = first.size() > 1 && first[0].empty() ? 1 : 0;
  size_t gap = 0;
  bool above_text = false;
  for (size_t column = start; column < first.size(); ++column) {
    if (first[column] != std::to_string(column - start + gap)) gap = 1;
    if (first[column] != std::to_string(column - start + gap)) return false;
    above_text = above_text || column_is(std::span(records).subspan(1), column, is_text);
  }
  return above_text || first.size() - start > 2 + 2 * gap;
}

// Whether a column has labels such as t and f from its first line on. A label may well be named y,
// so for y and n another column's first cell must come again too.
bool starts_with_word_label(const std::vector<Record>& records) {
  int repeating = 0;
  int needed = INT_MAX;
  for (size_t column = 0; column < records[0].size(); ++column) {
    const std::string& first = records[0][column];
    const auto repeats = [&](const Record& row) {
      return column < row.size() && row[column] == first;
    };
    if (std::ranges::count_if(records, repeats) < 2) continue;
    ++repeating;
    if (column_is(records, column,
                  [](std::string_view cell) { return parse_flag(cell).has_value(); }))
      needed = std::min(needed, same_name(first, "y") || same_name(first, "n") ? 2 : 1);
  }
  return repeating >= needed;
}

// R leaves the name of its row numbers out of the header.
bool lacks_index_name(const std::vector<Record>& records) {
  for (size_t row = 1; row <= 3; ++row) {
    if (row >= records.size() || records[row].size() != records[0].size() + 1 ||
        records[row][0] != std::to_string(row))
      return false;
  }
  return true;
}

bool has_header(const std::vector<Record>& records, const Expected& expected) {
  if (has_known_names(records[0], expected.names) || is_numbering(records)) return true;
  if (criteo_width(records)) return false;
  for (size_t column = 0; column < records[0].size(); ++column) {
    if (is_text(records[0][column]) && column_is(std::span(records).subspan(1), column, is_value))
      return true;
  }
  return (!expected.headerless && std::ranges::none_of(records[0], is_value) &&
          !starts_with_word_label(records)) ||
         std::ranges::any_of(records[0], is_label_name);
}

std::vector<std::string> header_names(const Record& header) {
  std::set<std::string_view> seen;
  for (size_t column = 0; column < header.size(); ++column) {
    if (header[column].empty() || seen.insert(header[column]).second) continue;
    throw CellError(column, fmt::format("two columns are named {}; if this line is no header, set "
                                        "data.header=false",
                                        quoted_text(header[column])));
  }
  return header;
}

// Neither thousands nor two ids would be written as 3,5 or 0,125 or 17,0625.
bool shows_decimal_comma(std::string_view cell) {
  const size_t comma = cell.find(',');
  return with_decimal_point(cell) &&
         (cell.size() - comma <= 3 || cell[comma + 1] == '0' ||
          parse_number(cell.substr(0, comma)) == 0.0) &&
         !(cell.size() - comma == 4 && cell[0] != '0');
}

// Spreadsheets use semicolons where the comma is the decimal mark. In any other file, 3,5 may as
// well be a list.
std::vector<int> decimal_comma_columns(std::span<const Record> rows, const TableHead& head,
                                       std::optional<DataSettings::Decimal> mark,
                                       const Expected& expected) {
  std::vector<int> columns;
  bool commas = false;
  bool points = false;
  bool clear_points = false;
  for (size_t column = 0; column < head.width; ++column) {
    const auto any = [&](const auto& test) {
      return std::ranges::any_of(
          rows, [&](const Record& row) { return column < row.size() && test(row[column]); });
    };
    // Unlike 12 345, 101 205 is as likely to be a list of two ids.
    const bool thousands = any([](std::string_view cell) {
      return with_decimal_point(cell) || (without_spaced_thousands(cell) && cell.find(' ') != 3);
    });
    if (any([&](std::string_view cell) {
          return is_text(cell) && !(thousands && without_spaced_thousands(cell));
        }))
      continue;
    columns.push_back(static_cast<int>(column));
    commas = commas || any(shows_decimal_comma);
    points = points || any(has_decimal_point);
    clear_points = clear_points || any([](std::string_view cell) {
                     return has_decimal_point(cell) && cell.size() - cell.find('.') != 4;
                   });
  }
  const bool shown = head.dialect.separator == expected.decimal_comma_separator
                         ? !clear_points
                         : head.dialect.separator == ';' && commas && !points;
  return (mark ? mark == DataSettings::Decimal::kComma : shown) ? columns : std::vector<int>();
}

// Letters and words count only if they give both labels: a column of F may well be a gender.
std::map<int, int> label_like_columns(std::span<const Record> rows, size_t width) {
  std::map<int, int> found;
  for (size_t column = 0; column < width; ++column) {
    if (!column_is(rows, column,
                   [](std::string_view cell) { return parse_label(cell).has_value(); }))
      continue;
    std::array<int, 2> labels{};
    for (const Record& row : rows) {
      const std::optional<float> label =
          column < row.size() ? parse_label(row[column]) : std::nullopt;
      if (label) ++labels[*label > 0 ? 1 : 0];
    }
    if ((labels[0] > 0 && labels[1] > 0) || column_is(rows, column, is_value))
      found[static_cast<int>(column)] = labels[0] + labels[1];
  }
  return found;
}

bool has_quoted_line_break(std::string_view text, Dialect dialect) {
  while (const size_t length = record_length(text, dialect)) {
    if (text.find('\n') + 1 < length) return true;
    text.remove_prefix(length);
  }
  return false;
}

// The search for the table would pass over such lines as malformed, and blame something else. A
// header and a row have as many separators, which two lists hardly do.
void refuse_too_wide(std::string_view text, bool quoted) {
  const std::string_view first = text.substr(0, text.find('\n'));
  if (first.size() < kMostColumns) return;
  const std::string_view rest = text.substr(std::min(text.size(), first.size() + 1));
  const size_t end = rest.find('\n');
  for (const char separator : kSeparators) {
    const auto count = std::ranges::count(first, separator);
    const bool same_below = end == std::string_view::npos ||
                            std::ranges::count(rest.substr(0, end), separator) == count;
    const bool no_tabs = separator == '\t' || first.find('\t') == std::string_view::npos;
    if (std::cmp_greater_equal(count, kMostColumns) && same_below && no_tabs &&
        !parse_label(first.substr(0, first.find_first_of(kSeparators))))
      RecordReader(text, {separator, quoted}).next();
  }
}

}  // namespace

std::vector<std::string> criteo_fields() {
  std::vector<std::string> names;
  for (size_t i = 0; i < kCriteoFields; ++i) {
    names.push_back(i < kCriteoCounts ? fmt::format("I{}", i + 1)
                                      : fmt::format("C{}", i + 1 - kCriteoCounts));
  }
  return names;
}

void read_table_head(std::string_view text, const DataSettings& settings, const Expected& expected,
                     TableHead& head) {
  constexpr size_t kSampleRows = 500;
  head.dialect.quoted = settings.quotes;
  refuse_too_wide(text, settings.quotes);
  find_table(text, expected, head);
  head.first_row = head.first_byte;
  text.remove_prefix(head.first_byte);
  RecordReader first(text, head.dialect);
  head.first_byte = head.first_row + text.find_first_not_of(" \r\n");
  first.next();
  const std::vector<Record> records = first_records(text, head.dialect, kSampleRows);
  std::span<const Record> rows = records;

  head.width = records[0].size();
  if (settings.header ? *settings.header : has_header(records, expected)) {
    head.names = header_names(records[0]);
    head.numbered_names = is_numbering(records);
    if (lacks_index_name(records)) head.names.insert(head.names.begin(), "");
    head.width = head.names.size();
    head.first_row += first.end();
    rows = rows.subspan(1);
  } else if (const std::optional<size_t> width = criteo_width(records)) {
    head.width = *width;
    head.names = criteo_fields();
    if (*width > kCriteoFields) head.names.insert(head.names.begin(), "label");
  }
  head.label_like = label_like_columns(rows, head.width);
  if (settings.decimal || head.dialect.separator == ';' ||
      head.dialect.separator == expected.decimal_comma_separator)
    head.decimal_commas = decimal_comma_columns(rows, head, settings.decimal, expected);
  head.multiline = has_quoted_line_break(text, head.dialect);
}

}  // namespace clickmill
