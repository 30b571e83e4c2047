#include "tests/support/table_forms.h"

#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <zstd.h>

#include "data/io/gzip.h"

namespace clickmill {
namespace {

enum TableColumn { kLabel, kId, kPrice, kNote, kTags, kTime, kMember, kTableColumns };

std::string pick(Random& random, const Words& choices) {
  return choices[random.below(choices.size())];
}

std::string in_quotes(const std::string& cell, char separator, bool always) {
  if (!always && cell.find_first_of({separator, '"', '\n'}) == std::string::npos) return cell;
  return '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
}

struct Style {
  explicit Style(Random& random)
      : separator("\t,; "[random.below(4)]),
        header(random.below(4) > 0),
        all_quoted(random.below(4) == 0),
        padded(separator != ' ' && random.below(4) == 0),
        decimal_comma(separator == ';' && random.below(2) == 0),
        labels(random.below(4)),
        missing(pick(random, {"", "NA", "NaN", "null", "\\N"})),
        line_end(pick(random, {"\n", "\r\n"})),
        order(kTableColumns) {
    std::iota(order.begin(), order.end(), 0);
    if (header) random.shuffle(order);
    if (separator == ' ' && missing.empty()) missing = "NA";
  }

  std::string spelled(int column, std::string cell, Random& random) const {
    if (cell.empty()) return missing;
    if (column == kLabel) {
      const std::vector<Words> pairs = {
          {"0", "1"}, {"-1", "+1"}, {"0.0", "1.0"}, {"False", "TRUE"}};
      cell = pairs[labels][cell == "1" ? 1 : 0];
    }
    if (column == kId && labels == 2) cell += ".0";
    if (column == kMember && random.below(2) == 0) absl::AsciiStrToUpper(&cell);
    if (column == kTime && labels == 1) cell = cell.replace(cell.find(' '), 1, "T") + "Z";
    if (decimal_comma && column <= kPrice) std::ranges::replace(cell, '.', ',');
    return cell;
  }

  std::string line(const Words& cells) const {
    Words written;
    for (const int column : order)
      written.push_back((padded ? " " : "") + in_quotes(cells[column], separator, all_quoted));
    return fmt::format("{}{}", fmt::join(written, std::string(1, separator)), line_end);
  }

  char separator;
  bool header, all_quoted, padded, decimal_comma;
  size_t labels;
  std::string missing, line_end;
  std::vector<int> order;
};

std::string styled_text(const Style& style, Words names, std::span<const Words> rows,
                        Random& random) {
  std::string text = pick(random, {"", "\xef\xbb\xbf"});
  if (style.header) {
    text += pick(random, {"", "", "Clicks" + style.line_end,
                          "# Exported on 2024-01-07" + style.line_end + style.line_end});
    for (std::string& name : names) {
      if (random.below(3) == 0) absl::AsciiStrToUpper(&name);
    }
    text += style.line(names);
  }
  for (Words cells : rows) {
    for (int column = 0; column < kTableColumns; ++column)
      cells[column] = style.spelled(column, cells[column], random);
    text += (random.below(20) == 0 ? style.line_end : "") + style.line(cells);
  }
  if (random.below(2) == 0) text.resize(text.size() - style.line_end.size());
  return text;
}

}  // namespace

TextTable random_table(size_t rows, Random& random) {
  TextTable table = {{"label", "id", "price", "note", "tags", "time", "member"}};
  const bool multiline = random.below(2) == 0;
  const auto at_times_missing = [&](const std::string& cell) {
    return random.below(8) == 0 ? "" : cell;
  };
  for (size_t row = 0; row < rows; ++row) {
    const Words notes = {"plain",
                         "two words",
                         "a, b; c\td",
                         "say \"hi\"",
                         "caf\xe9",
                         "caf\xc3\xa9",
                         multiline ? "one\ntwo, \"three\"\n\nfour" : "x"};
    table.push_back({pick(random, {"0", "0", "1"}), fmt::format("18446744073709551616{}", row),
                     at_times_missing(fmt::format("{}.{}5", random.below(30), random.below(9))),
                     at_times_missing(pick(random, notes)),
                     at_times_missing(pick(random, {"a", "a|b", "c|a|d"})),
                     fmt::format("2024-01-0{} {:02}:30:00", 1 + random.below(9), random.below(24)),
                     at_times_missing(pick(random, {"true", "false"}))});
  }
  return table;
}

std::string clean_form(const TextTable& table) {
  std::string text;
  for (const Words& row : table) {
    for (const std::string& cell : row) text += in_quotes(cell, '\t', false) + '\t';
    text.back() = '\n';
  }
  return text;
}

SavedForm save_in_random_form(const TextTable& table, const Path& folder, Random& random) {
  const Style style(random);
  SavedForm saved{{}, style.header};
  const std::span<const Words> rows = std::span(table).subspan(1);
  const size_t files = 1 + random.below(3);
  for (size_t file = 0; file < files; ++file) {
    const size_t first = rows.size() * file / files;
    const std::string text = styled_text(
        style, table[0], rows.subspan(first, rows.size() * (file + 1) / files - first), random);
    const size_t cut = random.below(text.size());
    const Words stored = {text, text, text, gzip(text),
                          zstd(text.substr(0, cut)) + zstd(text.substr(cut))};
    saved.paths.push_back(write_file(folder / fmt::format("part-{}", file), pick(random, stored)));
    saved.description += text.substr(0, 300) + "...\n";
  }
  return saved;
}

std::string zstd(std::string_view text) {
  std::string frame(ZSTD_compressBound(text.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), text.data(), text.size(), 1));
  return frame;
}

}  // namespace clickmill
