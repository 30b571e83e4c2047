#include "data/dataset/data_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/os/find_files.h"
#include "base/os/piped_input.h"
#include "data/cells/parsing.h"
#include "data/dataset/layouts.h"
#include "data/io/text_stream.h"
#include "data/parquet/parquet.h"
#include "data/text/other_formats.h"
#include "data/text/table_head.h"

namespace clickmill {
namespace {

constexpr size_t kHeadBytes = 128 << 10;
constexpr int kFingerprintRows = 32;

std::string lower_case(std::string_view name) {
  return absl::AsciiStrToLower({name.data(), name.size()});
}

// A value in a folder's name, as Hive and Spark escape it.
std::string folder_value(std::string_view text) {
  std::string value;
  for (size_t at = 0; at < text.size() && text != "__HIVE_DEFAULT_PARTITION__"; ++at) {
    uint8_t byte = 0;
    const char* digits = text.data() + at + 1;
    const bool escape = text[at] == '%' && at + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    value += escape ? static_cast<char>(byte) : text[at];
    if (escape) at += 2;
  }
  return std::string(trimmed(value));
}

// The hash is the same for any file format and any order of the columns.
void set_fingerprint(std::string_view rows, DataFile& file) {
  RecordReader reader(rows, {dialect_of(file.layout).separator, false});
  if (!file.layout.parquet()) reader.skip_fillers(file.layout.header());
  std::set<uint64_t> distinct;
  int row = 0;
  try {
    for (; row < kFingerprintRows && reader.next(); ++row) {
      uint64_t own = 0;
      for (std::string_view cell : reader.cells()) {
        if (cell.starts_with('"')) cell.remove_prefix(1);
        if (cell.ends_with('"')) cell.remove_suffix(1);
        if (is_missing(cell)) continue;
        file.fingerprint += hash_bytes(without_zero_fraction(cell), row);
        own += hash_bytes(without_zero_fraction(cell));
      }
      distinct.insert(own);
    }
  } catch (const CellError&) {
    return;  // The error is reported, with its line, when rows are read.
  }
  file.repetitive = 2 * std::ssize(distinct) <= row;
}

// Reads the start of the file, at least through one whole line that is not blank, or to its end.
std::string read_head(DataFile& file, size_t bytes = kHeadBytes) {
  std::string text;
  try {
    const std::unique_ptr<TextStream> stream = TextStream::open(file.layout);
    file.compression = stream->compression();
    while (stream->read(text, std::max(bytes, text.size())) && text.size() <= kLongestRecord &&
           text.find('\n', text.find_first_not_of(" \r\n")) == std::string::npos) {
    }
    // It is rounded, so that the cuts of a resumed job do not hang on how a library reads ahead.
    const double ratio =
        static_cast<double>(text.size() + 1) / static_cast<double>(stream->stored_bytes_read() + 1);
    file.layout.set_expansion(std::exp2(std::round(2 * std::log2(ratio)) / 2));
  } catch (const CellError& error) {
    throw bad_input("{}:{}:1: {}", file.layout.path(), 1 + std::ranges::count(text, '\n'),
                    error.what());
  }
  return text;
}

void name_columns(TableHead& head, const DataSettings& settings, DataFile& file) {
  file.named_by_user = !file.has_header && settings.names.size() == head.width;
  if (file.named_by_user) head.names = settings.names;
  file.named = !head.names.empty();
  file.said_to_be_headerless = settings.header == false || !settings.names.empty();
  for (size_t column = 0; !file.named && column < head.width; ++column)
    head.names.push_back(fmt::format("column{}", column + 1));
  file.set_columns(std::move(head.names));
}

// The whole lines that `text` starts with, or its one line.
TextLines first_lines(std::string_view text, size_t most, bool complete) {
  if (!complete && text.rfind('\n') != std::string_view::npos)
    text = text.substr(0, text.rfind('\n'));
  TextLines lines;
  for (RecordReader reader(text, {'\n', false}); lines.size() < most && reader.next();)
    lines.push_back(reader.cells()[0]);
  return lines;
}

// Returns false unless the file is JSON lines, libsvm or libffm.
bool open_named_lines(std::string_view head, size_t mark, const DataSettings& settings,
                      const Expected& expected, DataFile& file) {
  constexpr size_t kVotingLines = 50;
  constexpr size_t kBytesForColumns = 4 << 20;
  const TextLines first = first_lines(head.substr(mark), kVotingLines, head.size() < kHeadBytes);
  if (first.empty()) return false;
  const bool json = is_json_line(first[0]);
  if (!json && (settings.header || !settings.names.empty() || expected.delimited)) return false;
  if (!json && are_vowpal_wabbit_lines(first))
    throw CellError(0, "this is Vowpal Wabbit's format; save it as CSV, libffm or JSON lines");
  if (!json && !are_sparse_lines(first, !expected.sparse)) {
    if (!are_named_sparse_lines(first)) return false;
    throw CellError(0,
                    "this looks like libsvm whose indices are not numbers of up to 63 bits; number "
                    "them, or save it as CSV or JSON lines");
  }

  const std::string text = read_head(file, kBytesForColumns);
  const TextLines lines =
      first_lines(std::string_view(text).substr(mark), SIZE_MAX, text.size() < kBytesForColumns);
  NamedColumns columns = json ? json_columns(lines) : sparse_columns(lines);
  for (const auto& names : {settings.names, settings.ignore}) {
    for (const std::string& name : names) {
      const auto is_it = [&](const std::string& own) { return same_name(own, name); };
      if (json && std::ranges::none_of(columns.names, is_it))
        columns.add(name, ColumnShape::kSingle);
    }
  }
  refuse_too_many_columns(columns.names.size());
  pb::Layout& layout = file.layout;
  layout.set_lines(json ? pb::Layout::JSON : pb::Layout::SPARSE);
  layout.set_separator('\n');
  layout.set_rows_begin(mark);
  layout.set_streamed(!file.compression.empty());
  file.set_named_columns(std::move(columns));
  set_fingerprint(head.substr(mark), file);
  return true;
}

// Returns false if the file is blank.
bool open_text(const DataSettings& settings, const Expected& expected, DataFile& file) {
  pb::Layout& layout = file.layout;
  const std::string text = read_head(file);
  const auto line_at = [&](size_t byte) {
    return 1 + std::ranges::count(std::string_view(text).substr(0, byte), '\n');
  };
  const size_t mark = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  if (is_blank(std::string_view(text).substr(mark)) && text.size() <= kLongestRecord) return false;
  TableHead head;
  try {
    refuse_other_formats(text);
    if (open_named_lines(text, mark, settings, expected, file)) return true;
    read_table_head(std::string_view(text).substr(mark), settings, expected, head);
  } catch (const CellError& error) {
    throw bad_input("{}:{}:{}: {}", layout.path(), line_at(mark + head.first_byte),
                    error.column() + 1, error.what());
  }
  layout.set_separator(head.dialect.separator);
  layout.set_quoted(head.dialect.quoted);
  layout.set_rows_begin(mark + head.first_row);
  layout.set_streamed(!file.compression.empty() || head.multiline);
  layout.mutable_decimal_commas()->Assign(head.decimal_commas.begin(), head.decimal_commas.end());
  file.header_line = line_at(mark + head.first_byte);
  file.titles = head.titles;
  file.has_header = head.first_row > head.first_byte;
  file.label_like = head.label_like;
  file.numbered_names = head.numbered_names;
  // Where the header has one name, or only numbers, a row may look just like it.
  if (file.has_header && head.width > 1 && !head.numbered_names) {
    const std::string line = text.substr(mark + head.first_byte, head.first_row - head.first_byte);
    layout.set_header(line.substr(0, line.find_last_not_of(" \r\n") + 1));
  }
  name_columns(head, settings, file);
  set_fingerprint(std::string_view(text).substr(layout.rows_begin()), file);
  return true;
}

// The start of the file as lines of text, so that it gets the fingerprint that its CSV would.
std::string first_rows_as_text(ParquetFile& parquet) {
  std::string text;
  std::string line;
  for (int row = 0; row < kFingerprintRows && text.size() < kHeadBytes; ++row) {
    std::vector<std::string> texts;
    for (Cell cell : parquet.next()) {
      std::vector<Cell> items;
      if (cell.is_list()) {
        std::ranges::remove_copy_if(cell.items(), std::back_inserter(items), &Cell::empty);
        cell = Cell::of_list(items);
      }
      texts.push_back(cell.to_string());
    }
    if (texts.empty()) break;
    write_record(std::vector<std::string_view>(texts.begin(), texts.end()), '\t', line);
    text += line;
  }
  return text.substr(0, kHeadBytes);
}

void open_parquet(DataFile& file) {
  pb::Layout& layout = file.layout;
  layout.set_parquet(true);
  layout.set_separator('\t');
  if (has_piped_rest(layout.full_path())) {
    throw bad_input("{}: Parquet is read from its end; save it to a file", layout.path());
  }
  try {
    const std::unique_ptr<ParquetFile> parquet = ParquetFile::open(layout.full_path());
    std::vector<std::string> names;
    for (const ParquetFile::Column& column : parquet->columns()) {
      names.emplace_back(trimmed(column.name));
      if (column.shape == ColumnShape::kList) layout.add_list_columns(file.shapes.size());
      file.shapes.push_back(column.shape);
    }
    refuse_too_many_columns(names.size());
    file.set_columns(std::move(names));
    set_fingerprint(first_rows_as_text(*parquet), file);
  } catch (const CellError& error) {
    throw bad_input("{}: {}", file.location_of(), error.what());
  }
}

std::optional<DataFile> open_file(const Path& path, const DataSettings& settings,
                                  const Expected& expected) {
  // Opening a named pipe would wait for its writer, so the kind of file is checked first.
  if (is_pipe(path) || (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path))) {
    throw bad_input("{}: is a pipe or a device; save the log to a file first", path.string());
  }
  // With this length, progress stays near 0 until a pipe ends, so the learning rate is constant.
  constexpr uint64_t kUnknownLength = uint64_t{1} << 50;
  const File stored = File::open(path);
  DataFile file;
  pb::Layout& layout = file.layout;
  layout.set_path(shown_name(path));
  layout.set_full_path(std::filesystem::absolute(path));
  layout.set_stored_bytes(has_piped_rest(path) ? kUnknownLength : stored.size());
  layout.set_expansion(1);
  layout.set_max_bad_rows(settings.max_bad_rows);
  std::string magic(5, '\0');
  stored.read(0, magic);
  if (magic.starts_with("PAR1") && magic[4] < ' ' && magic[4] != '\t') {
    open_parquet(file);
  } else if (!open_text(settings, expected, file)) {
    return std::nullopt;
  }
  if (is_kept_pipe(path)) layout.set_streamed(true);  // Other hosts cannot open it.
  return file;
}

}  // namespace

void DataFile::set_columns(std::vector<std::string> names) {
  layout.set_columns(names.size());
  layout.clear_folder_cells();
  columns_.clear();
  by_lower_case_.clear();
  const auto add = [&](std::string name) {
    by_lower_case_.emplace(lower_case(name), columns_.size());
    columns_.push_back(std::move(name));
  };
  for (std::string& name : names) add(std::move(name));
  for (const Path& folder : Path(layout.path()).parent_path().lexically_normal()) {
    const std::string_view name = folder.native();
    const size_t equals = name.find('=');
    if (equals == 0 || equals == std::string::npos || find(name.substr(0, equals))) continue;
    add(std::string(name.substr(0, equals)));
    layout.add_folder_cells(folder_value(name.substr(equals + 1)));
  }
}

void DataFile::set_named_columns(NamedColumns columns) {
  layout.mutable_names()->Assign(columns.names.begin(), columns.names.end());
  layout.clear_list_columns();
  shapes = std::move(columns.shapes);
  for (size_t column = 0; column < shapes.size(); ++column) {
    if (shapes[column] == ColumnShape::kList) layout.add_list_columns(column);
  }
  set_columns(std::move(columns.names));
}

std::optional<int> DataFile::find(std::string_view column) const {
  std::optional<int> found;
  const auto alike = by_lower_case_.equal_range(lower_case(trimmed(column)));
  for (auto each = alike.first; each != alike.second; ++each) {
    if (columns_[each->second] == column) return each->second;
    found = std::min(each->second, found.value_or(each->second));
  }
  return found;
}

int DataFile::require(std::string_view column, std::string_view wanted_for,
                      const pb::ModelSignature& known) const {
  if (const auto found = find(column)) return *found;
  std::vector<std::string> spare = columns_;
  for (const std::string& name : known.columns())
    std::erase_if(spare, [&](const std::string& own) { return same_name(own, name); });
  throw bad_input("{}: no column is named {}, which {}{}", location_of(), quoted_text(column),
                  wanted_for,
                  named ? suggestion(column, spare)
                        : fmt::format("; this line is no header, so the columns are column1 to "
                                      "column{}, unless data.names names them",
                                      layout.columns()));
}

std::string DataFile::location_of(int column) const {
  if (layout.path().empty()) return "the frame";
  return fmt::format("{}:{}:{}", layout.path(), header_line, column + 1);
}

std::vector<DataFile> open_data_files(const std::vector<std::string>& patterns,
                                      const DataSettings& settings,
                                      const pb::ModelSignature& known) {
  std::vector<DataFile> files;
  uint64_t bytes = 0;
  Expected expected{settings.names, known.headerless() || !settings.names.empty(),
                    static_cast<char>(known.decimal_comma_separator()), known.sparse(),
                    known.headerless() && !known.sparse()};
  for (const pb::Feature& feature : known.features()) {
    if (!feature.name().empty()) expected.names.push_back(feature.name());
  }
  if (known.features().empty()) {
    std::ranges::copy(settings.labels(), std::back_inserter(expected.names));
    if (settings.label.find(',') != std::string::npos) expected.names.push_back(settings.label);
  }
  for (const Path& path : find_files(patterns)) {
    if (auto file = open_file(path, settings, expected)) {
      if (!file->layout.decimal_commas().empty())
        expected.decimal_comma_separator = dialect_of(file->layout).separator;
      bytes += file->layout.stored_bytes();
      file->index = files.size();
      files.push_back(std::move(*file));
    }
  }
  for (DataFile& file : files) {
    if (settings.multiline || bytes <= kSmallDataset) file.layout.set_streamed(true);
  }
  return files;
}

}  // namespace clickmill
