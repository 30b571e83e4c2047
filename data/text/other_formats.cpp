#include "data/text/other_formats.h"

#include <fmt/format.h>

#include "data/text/records.h"

namespace clickmill {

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
  const std::string_view start = trimmed(head.substr(0, 64));
  const bool array =
      start.starts_with('[') &&
      start.substr(std::min(start.size(), start.find_first_not_of("[ \r\n"))).starts_with('{');
  if (array || trimmed(line.substr(0, line.find('\r'))) == "{")
    refuse("one JSON document", "save it as JSON lines, with an object on each line");
}

}  // namespace clickmill
