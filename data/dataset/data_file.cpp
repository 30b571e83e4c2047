#include "data/dataset/data_file.h"

#include <algorithm>
#include <charconv>

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/os/find_files.h"
#include "base/os/piped_input.h"
#include "data/cells/parsing.h"
#include "data/dataset/layouts.h"
#include "data/io/text_stream.h"
#include "data/parquet/parquet.h"
#include "data/text/table_head.h"

namespace clickmill {
namespace {

constexpr size_t kHeadBytes = 128 << 10;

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

void refuse_other_formats(std::string_view head) {
  const auto refuse = [&](std::string_view what, std::string_view fix) {
    throw CellError(0, fmt::format("this is {}; {}", what, fix));
  };
  constexpr std::string_view kUnpack = "unpack it, or pipe its text in with --data -";
  constexpr size_t kTarMark = 257;
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    refuse("UTF-16", "save it as UTF-8");
  }
  if (head.starts_with("PAR1\x15")) refuse("compressed Parquet", "unpack it");
  if (head.starts_with("PK\x03\x04")) refuse("a zip archive or a workbook", "save its rows as CSV");
  if (head.starts_with("BZh") && head.find("1AY&SY") == 4) refuse("bzip2", kUnpack);
  if (head.starts_with("\xfd\x37zXZ")) refuse("xz", kUnpack);
  const std::string_view line = head.substr(0, head.find('\n'));
  if (line.find('\0') != std::string_view::npos) {
    if (head.find("ustar") == kTarMark) refuse("a tar archive", kUnpack);
    refuse("not text, or is UTF-16", "save it as CSV or TSV in UTF-8, or as Parquet");
  }
  if (head.size() > kLongestRecord && (line.size() > kLongestRecord || is_blank(head))) {
    throw CellError(0, fmt::format("the line is longer than {} MiB", kLongestRecord >> 20));
  }
  const size_t carriage_return = line.find('\r');
  if (line.size() == head.size() && carriage_return != std::string_view::npos &&
      carriage_return + 1 < line.size()) {
    refuse("text whose lines end in CR alone", "save it with LF or CRLF");
  }
  if (head.starts_with("{\"") && line.find("\":") != std::string_view::npos) {
    refuse("JSON", "save it as CSV, TSV or Parquet");
  }
}

// The hash is the same for any file format and any order of the columns.
uint64_t fingerprint_of_rows(std::string_view rows, char separator) {
  constexpr int kRows = 32;
  uint64_t sum = 0;
  RecordReader reader(rows, {separator, false});
  try {
    for (int row = 0; row < kRows && reader.next(); ++row) {
      for (std::string_view cell : reader.cells()) {
        if (cell.starts_with('"')) cell.remove_prefix(1);
        if (cell.ends_with('"')) cell.remove_suffix(1);
        if (!is_missing(cell)) sum += hash_bytes(without_zero_fraction(cell), row);
      }
    }
  } catch (const CellError&) {
    return sum;  // The error is reported, with its line, when rows are read.
  }
  return sum;
}

// Reads the start of the file, at least through one whole line that is not blank, or to its end.
std::string read_head(DataFile& file) {
  std::string text;
  try {
    const std::unique_ptr<TextStream> stream = TextStream::open(file.layout);
    file.compression = stream->compression();
    while (stream->read(text, std::max(kHeadBytes, text.size())) && text.size() <= kLongestRecord &&
           text.find('\n', text.find_first_not_of(" \r\n")) == std::string::npos) {
    }
  } catch (const CellError& error) {
    throw bad_input("{}:{}:1: {}", file.layout.path(), 1 + std::ranges::count(text, '\n'),
                    error.what());
  }
  return text;
}

void name_columns(TableHead& head, const DataSettings& settings, DataFile& file) {
  if (!file.has_header && settings.names.size() == head.width) head.names = settings.names;
  file.named = !head.names.empty();
  file.said_to_be_headerless = settings.header == false || !settings.names.empty();
  for (size_t column = 0; !file.named && column < head.width; ++column)
    head.names.push_back(fmt::format("column{}", column + 1));
  file.set_columns(std::move(head.names));
}

// Returns false if the file is blank.
bool open_text(const DataSettings& settings, const Expected& expected, DataFile& file) {
  pb::Layout& layout = file.layout;
  const std::string text = read_head(file);
  const auto line_at = [&](size_t byte) {
    return 1 + std::ranges::count(std::string_view(text).substr(0, byte), '\n');
  };
  const size_t mark = text.starts_with("\xef\xbb\xbf") ? 3 : 0;
  if (is_blank(std::string_view(text).substr(mark)) && text.size() <= kLongestRecord) return false;
  TableHead head;
  try {
    refuse_other_formats(text);
    read_table_head(std::string_view(text).substr(mark), settings, expected, head);
  } catch (const CellError& error) {
    throw bad_input("{}:{}:{}: {}", layout.path(), line_at(mark + head.first_byte),
                    error.column() + 1, error.what());
  }
  layout.set_separator(head.dialect.separator);
  layout.set_quoted(head.dialect.quoted);
  layout.set_first_byte(mark + head.first_row);
  layout.set_streamed(!file.compression.empty() || head.multiline);
  layout.mutable_decimal_commas()->Assign(head.decimal_commas.begin(), head.decimal_commas.end());
  file.header_line = line_at(mark + head.first_byte);
  file.titles = head.titles;
  file.has_header = head.first_row > head.first_byte;
  file.label_like = head.label_like;
  name_columns(head, settings, file);
  file.fingerprint = fingerprint_of_rows(std::string_view(text).substr(layout.first_byte()),
                                         head.dialect.separator);
  return true;
}

void open_parquet(DataFile& file) {
  pb::Layout& layout = file.layout;
  layout.set_parquet(true);
  layout.set_separator('\t');
  layout.set_quoted(true);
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
    std::string text;
    TextStream::open(layout)->read(text, kHeadBytes);
    file.fingerprint = fingerprint_of_rows(text, '\t');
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

std::optional<int> DataFile::find(std::string_view column) const {
  std::optional<int> found;
  const auto alike = by_lower_case_.equal_range(lower_case(trimmed(column)));
  for (auto each = alike.first; each != alike.second; ++each) {
    if (columns_[each->second] == column) return each->second;
    found = std::min(each->second, found.value_or(each->second));
  }
  return found;
}

int DataFile::require(std::string_view column, std::string_view wanted_for) const {
  if (const auto found = find(column)) return *found;
  throw bad_input("{}: no column is named {}, which {}{}", location_of(), quoted_text(column),
                  wanted_for,
                  named ? suggestion(column, columns_)
                        : fmt::format("; this line is no header, so the columns are column1 to "
                                      "column{}, unless data.names names them",
                                      layout.columns()));
}

std::string DataFile::location_of(int column) const {
  return fmt::format("{}:{}:{}", layout.path(), header_line, column + 1);
}

std::vector<DataFile> open_data_files(const std::vector<std::string>& patterns,
                                      const DataSettings& settings,
                                      const pb::ModelSignature& known) {
  // A dataset this small is held in memory while it is shuffled anyway. Streaming it makes the
  // order of rows, and so the model, the same whatever the format of the files.
  constexpr uint64_t kSmallDataset = 64 << 20;
  std::vector<DataFile> files;
  uint64_t bytes = 0;
  Expected expected{settings.names, known.headerless() || !settings.names.empty(),
                    static_cast<char>(known.decimal_comma_separator())};
  for (const pb::Feature& feature : known.features()) {
    if (!feature.name().empty()) expected.names.push_back(feature.name());
  }
  if (known.features().empty() && !settings.label.empty()) expected.names.push_back(settings.label);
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
