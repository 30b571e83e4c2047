// libsvm's lines, `label index:value ...`, and libffm's, `label field:index:value ...`.
//
// An index whose value varies is a column of numbers, named f12, or f3_12 in field 3. Any other
// index is a name, together with the size of its value. It goes to its field's column, such as
// field3. libsvm has no fields, but if each line takes one index from each of some ranges, those
// are its columns position1, position2 and so on. Otherwise its names are one list, `features`.

#include <charconv>
#include <deque>
#include <map>
#include <set>

#include <absl/container/flat_hash_map.h>

#include "base/text/text.h"
#include "data/text/line_splitter.h"
#include "data/text/records.h"

namespace clickmill {
namespace {

constexpr int64_t kNoField = -1;
constexpr const char* kOtherIndices = "features";

struct Entry {
  int64_t field = kNoField;
  int64_t index = 0;
  double value = 0;
  std::string_view index_text;
  std::string_view value_text;
};

std::string_view take_word(std::string_view& text) {
  const auto is_gap = [](char letter) { return letter == ' ' || letter == '\t'; };
  const auto* const begin = std::ranges::find_if_not(text, is_gap);
  const auto* const end = std::find_if(begin, text.end(), is_gap);
  text = {end, text.end()};
  return {begin, end};
}

bool read_index(std::string_view text, int64_t& index) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  return error == std::errc() && end == text.end() && index >= 0;
}

// Returns the label, which is empty if the line has none.
std::string_view read_entries(std::string_view line, std::vector<Entry>& entries) {
  entries.clear();
  line = line.substr(0, line.find('#'));
  std::string_view word = take_word(line);
  const std::string_view label = word.find(':') == std::string_view::npos ? word : "";
  if (!label.empty()) word = take_word(line);
  for (; !word.empty(); word = take_word(line)) {
    if (word.starts_with("qid:")) continue;
    Entry& entry = entries.emplace_back();
    const size_t first = word.find(':');
    const size_t last = word.rfind(':');
    const size_t index_start = first == last ? 0 : first + 1;
    entry.index_text = word.substr(index_start, last - index_start);
    entry.value_text = word.substr(last + 1);
    const std::optional<double> value = parse_number(entry.value_text);
    if (first == std::string_view::npos || !value || !read_index(entry.index_text, entry.index) ||
        (first != last && !read_index(word.substr(0, first), entry.field))) {
      throw CellError(entries.size(),
                      quoted_text(word) + " is not index:value or field:index:value");
    }
    entry.value = *value;
  }
  return label;
}

// The lines that can be read. The others are reported, with their numbers, when rows are read.
std::vector<std::vector<Entry>> entries_of(const TextLines& lines, bool labelled) {
  std::vector<std::vector<Entry>> rows;
  for (const std::string_view line : lines) {
    try {
      std::vector<Entry> entries;
      const std::string_view label = read_entries(line, entries);
      if (label.empty() ? !labelled : parse_number(label).has_value())
        rows.push_back(std::move(entries));
    } catch (const CellError&) {
      continue;
    }
  }
  return rows;
}

// Whether some word ends in a colon and a number, as price:0.5 does.
bool has_named_values(std::string_view text) {
  for (std::string_view word; !(word = take_word(text)).empty();) {
    const size_t colon = word.rfind(':');
    if (colon != std::string_view::npos && parse_number(word.substr(colon + 1))) return true;
  }
  return false;
}

std::string own_name(int64_t field, int64_t index) {
  return field == kNoField ? fmt::format("f{}", index) : fmt::format("f{}_{}", field, index);
}

std::string field_name(int64_t field) {
  return field == kNoField ? kOtherIndices : fmt::format("field{}", field);
}

std::string position_name(size_t position) { return fmt::format("position{}", position + 1); }

// Whether the rows are categories in one-hot form: each has as many entries, and no index turns up
// in two positions.
bool has_positions(const std::vector<std::vector<Entry>>& rows) {
  absl::flat_hash_map<int64_t, size_t> positions;
  for (const std::vector<Entry>& row : rows) {
    if (row.size() != rows[0].size()) return false;
    for (size_t at = 0; at < row.size(); ++at) {
      if (row[at].field != kNoField || row[at].value != 1 ||
          positions.try_emplace(row[at].index, at).first->second != at)
        return false;
    }
  }
  return true;
}

class SparseSplitter : public LineSplitter {
 public:
  explicit SparseSplitter(const pb::Layout& layout)
      : refuses_other_names_(layout.refuses_other_names()),
        is_list_(layout.columns()),
        absent_(layout.columns()),
        items_(layout.columns()) {
    for (int column = 1; column < layout.names_size(); ++column) {
      const std::string_view name = layout.names(column);
      const size_t gap = name.find('_');
      int64_t field = kNoField;
      int64_t index = 0;
      if (name.starts_with("position")) {
        ++positions_;
      } else if (name == kOtherIndices ||
                 (name.starts_with("field") && read_index(name.substr(5), field))) {
        of_field_[field] = column;
      } else {
        if (gap != std::string_view::npos) read_index(name.substr(1, gap - 1), field);
        read_index(name.substr(gap == std::string_view::npos ? 1 : gap + 1), index);
        of_index_[{field, index}] = column;
        absent_[column] = "0";
      }
    }
    for (const uint32_t column : layout.list_columns()) is_list_[column] = true;
  }

  Cells split(std::string_view line) override {
    cells_ = absent_;
    names_.clear();
    cells_[0] = read_entries(line, entries_);
    if (positions_ > 0 && !entries_.empty()) return split_by_position();
    for (const Entry& entry : entries_) {
      if (const auto own = of_index_.find({entry.field, entry.index}); own != of_index_.end()) {
        cells_[own->second] = entry.value_text;
      } else if (entry.value != 0) {
        add_name(entry);
      }
    }
    return Cells(cells_);
  }

 private:
  Cells split_by_position() {
    if (entries_.size() != positions_ ||
        std::ranges::count(entries_, 1, &Entry::value) != std::ssize(entries_))
      throw CellError(0, fmt::format("the first rows of the training log each have {} entries of "
                                     "value 1, and this one does not",
                                     positions_));
    for (size_t at = 0; at < positions_; ++at) cells_[at + 1] = entries_[at].index_text;
    return Cells(cells_);
  }

  void add_name(const Entry& entry) {
    const auto found = of_field_.find(entry.field);
    if (found == of_field_.end()) {
      if (!refuses_other_names_) return;
      throw CellError(
          0, fmt::format("the first rows have no entry like {}; put a row that has one first",
                         own_name(entry.field, entry.index)));
    }
    const int column = found->second;
    if (cells_[column].empty()) items_[column].clear();
    // A value other than 1 is told by its sign and its power of two.
    items_[column].push_back(
        entry.value == 1
            ? Cell(entry.index_text)
            : Cell(names_.emplace_back(fmt::format(
                  "{}:{}{}", entry.index, entry.value < 0 ? 'n' : 'p', std::ilogb(entry.value)))));
    if (!is_list_[column] && items_[column].size() > 1)
      throw CellError(
          0, fmt::format(
                 "field {} has several entries, and in the first rows of the training log only one",
                 entry.field));
    cells_[column] = is_list_[column] ? Cell::of_list(items_[column]) : items_[column][0];
  }

  bool refuses_other_names_;
  size_t positions_ = 0;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, int> of_index_;
  absl::flat_hash_map<int64_t, int> of_field_;
  std::vector<bool> is_list_;
  std::vector<Cell> absent_;  // What each column has if a line does not name it.
  std::vector<Entry> entries_;
  std::deque<std::string> names_;
  std::vector<Cell> cells_;
  std::vector<std::vector<Cell>> items_;
};

}  // namespace

bool are_sparse_lines(const TextLines& lines, bool labelled) {
  const auto rows = entries_of(lines, labelled);
  const auto is_comment = [](std::string_view line) { return line.starts_with('#'); };
  const auto first = std::ranges::find_if_not(lines, is_comment);
  return first != lines.end() && !entries_of({*first}, labelled).empty() &&
         2 * std::ssize(rows) > std::ssize(lines) - std::ranges::count_if(lines, is_comment) &&
         !std::ranges::all_of(rows, &std::vector<Entry>::empty);
}

NamedColumns sparse_columns(const TextLines& lines) {
  constexpr int64_t kFewIndices = 256;
  std::vector<std::vector<Entry>> rows = entries_of(lines, false);
  std::erase_if(rows, [](const auto& row) { return row.empty(); });
  NamedColumns columns;
  columns.add("label", ColumnShape::kSingle);
  if (has_positions(rows)) {
    for (size_t at = 0; at < rows[0].size(); ++at)
      columns.add(position_name(at), ColumnShape::kName);
    return columns;
  }
  struct Seen {
    double first_value;
    size_t rows = 0;
    bool varies = false;
  };
  std::map<std::pair<int64_t, int64_t>, Seen> indices;
  for (const std::vector<Entry>& row : rows) {
    for (const Entry& entry : row) {
      Seen& seen = indices.try_emplace({entry.field, entry.index}, Seen{entry.value}).first->second;
      ++seen.rows;
      seen.varies = seen.varies || entry.value != seen.first_value;
    }
  }
  const auto [last_field, last_index] = indices.rbegin()->first;
  if (last_field == kNoField && last_index <= kFewIndices) {
    for (int64_t index = std::min<int64_t>(1, indices.begin()->first.second); index <= last_index;
         ++index)
      columns.add(own_name(kNoField, index), ColumnShape::kSingle);
    return columns;
  }
  std::erase_if(indices, [&](const auto& each) {
    return !each.second.varies || 20 * each.second.rows < rows.size();
  });
  for (const auto& [key, seen] : indices)
    columns.add(own_name(key.first, key.second), ColumnShape::kSingle);
  std::map<int64_t, bool> is_list;
  for (const std::vector<Entry>& row : rows) {
    std::set<int64_t> fields;
    for (const Entry& entry : row) {
      if (indices.contains({entry.field, entry.index})) continue;
      is_list[entry.field] |= !fields.insert(entry.field).second || entry.field == kNoField;
    }
  }
  for (const auto& [field, list] : is_list)
    columns.add(field_name(field), list ? ColumnShape::kList : ColumnShape::kName);
  return columns;
}

std::unique_ptr<LineSplitter> sparse_splitter(const pb::Layout& layout) {
  return std::make_unique<SparseSplitter>(layout);
}

// Such as `1 |user a b:0.5 |item c`. A table whose cells bars separate has the same spacing on both
// sides of them, and no cell whose first word is the same on every line.
bool are_vowpal_wabbit_lines(const TextLines& lines) {
  std::string_view first = lines[0].substr(lines[0].find('|') + 1);
  const std::string_view first_namespace = first.starts_with(' ') ? "" : take_word(first);
  const auto is_example = [&](std::string_view line) {
    const size_t bar = line.find('|');
    std::string_view before = line.substr(0, bar);
    if (bar == std::string_view::npos || before.find_first_of(",;\t") != std::string_view::npos)
      return false;
    const bool spaced = before.find(' ') != std::string_view::npos;
    std::string_view features = line.substr(bar + 1);
    const bool last = features.find('|') == std::string_view::npos;
    features = features.substr(0, features.find('|'));
    if (!parse_number(take_word(before)) ||
        trimmed(features).find_first_of(" :") == std::string_view::npos)
      return false;
    if (features.starts_with(' ')) return spaced && (last || has_named_values(features));
    return spaced ||
           (take_word(features) == first_namespace && !parse_number(first_namespace.substr(0, 1)));
  };
  return is_example(lines[0]) &&
         10 * std::ranges::count_if(lines, is_example) > 9 * std::ssize(lines);
}

bool are_named_sparse_lines(const TextLines& lines) {
  return std::ranges::all_of(lines, [](std::string_view line) {
    if (!parse_number(take_word(line)) || line.empty()) return false;
    for (std::string_view word; !(word = take_word(line)).empty();) {
      if (!has_named_values(word)) return false;
    }
    return true;
  });
}

}  // namespace clickmill
