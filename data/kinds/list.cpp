// Any number of names, such as an item's tags. Each has a key, and their rows are pooled. A
// history is a list too, whose order matters.

#include <absl/strings/str_split.h>

#include "base/error.h"
#include "base/text/json.h"
#include "data/cells/vectors.h"
#include "data/kinds/kinds.h"
#include "data/text/records.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// NumPy writes a list without commas, as in [1 2 3].
std::string_view separator_in_brackets(std::string_view items) {
  if (items.find(',') != std::string_view::npos) return ",";
  if (items.starts_with('\'')) return "' '";
  return has_only(items, "-0123456789. ") ? " " : ",";
}

std::string_view without_quotes(std::string_view item) {
  item.remove_prefix(std::min(item.size(), item.find_first_not_of(rules::kItemEdges)));
  return item.substr(0, item.find_last_not_of(rules::kItemEdges) + 1);
}

// Items are short, so a plain loop finds one byte sooner than a call would.
size_t position_of(std::string_view separator, std::string_view text) {
  return separator.size() == 1 ? std::ranges::find(text, separator[0]) - text.begin()
                               : text.find(separator);
}

class ListEncoder final : public EncoderOf<ListEncoder> {
 public:
  using EncoderOf::EncoderOf;

  // An empty list is a missing cell, so there is always a key.
  std::optional<Key> encode(Cell cell, const Row& row) const override {
    std::vector<Key>& keys = row.items;
    const size_t first = keys.size();
    const bool dots = row.may_hold_dots && (!cell.is_text() || may_hold_dots(cell.text()));
    if (is_history(feature())) return encode_history(cell, {keys, dots});
    const auto fits = [&] { return keys.size() - first <= feature().max_length(); };
    for_each_item(cell, [&](Cell item) {
      keys.push_back(name_key(item, dots));
      return fits();
    });
    if (keys.size() == first) keys.push_back(missing_key());
    if (fits()) return list_range(first, keys.size() - first);
    keys.resize(first);
    return std::nullopt;
  }

  std::string expected(Cell /*cell*/, bool /*from_file*/) const override {
    return "a list of at most " + count_of(feature().max_length(), "item");
  }

  void for_each_item(Cell cell, absl::FunctionRef<bool(Cell)> use) const override {
    if (!cell.is_list()) {
      cell.with_text([&](std::string_view text) { split(text, feature().brackets(), use); });
      return;
    }
    for (const Cell& item : cell.items()) {
      // Several separators mean groups within the list, which an item may still have.
      const bool go_on = item.is_text() && feature().several_separators()
                             ? split(item.text(), false, use)
                             : (item.empty() && !keeps_gaps()) || use(item);
      if (!go_on) return;
    }
  }

  void describe(Json& entry) const override {
    entry["separator"] = feature().list_separator();
    entry["several_separators"] = feature().several_separators();
    entry["brackets"] = feature().brackets();
    if (!is_history(feature())) return;
    entry["history_length"] = feature().max_length();
    entry["parallel_to"] = feature().parallel_to();
  }

 private:
  // In parallel lists, an item that is missing still holds its place.
  bool keeps_gaps() const { return !feature().parallel_to().empty(); }

  Key encode_history(Cell cell, const Row& row) const {
    std::vector<Key>& keys = row.items;
    const auto first = std::ssize(keys);
    if (is_missing(cell)) return list_range(first, 0);
    for_each_item(cell, [&](Cell item) {
      keys.push_back(name_key(item, row.may_hold_dots));
      return true;
    });
    const int64_t kept = std::min<int64_t>(std::ssize(keys) - first, feature().max_length());
    keys.erase(keys.begin() + first, keys.end() - kept);
    return list_range(first, kept);
  }

  // Returns false if `use` did.
  bool split(std::string_view text, bool brackets, absl::FunctionRef<bool(Cell)> use) const {
    const std::string_view own = feature().list_separator();
    std::string_view separator = own.empty() ? std::string_view(&kItemSeparator, 1) : own;
    const bool bracketed = brackets && is_bracketed(text);
    if (bracketed) {
      text = text.substr(1, text.size() - 2);
      if (text.find(separator) == std::string_view::npos) separator = separator_in_brackets(text);
    }
    const std::string_view also = feature().several_separators() ? own : std::string_view();
    if (!also.empty()) separator = separator.substr(0, 1);
    const bool gaps = keeps_gaps();
    for (bool more = !trimmed(text).empty(); more;) {
      std::string_view item = text.substr(0, position_of(separator, text));
      if (!also.empty()) item = item.substr(0, item.find_first_of(also));
      more = item.size() < text.size();
      text.remove_prefix(std::min(text.size(), item.size() + separator.size()));
      item = bracketed ? without_quotes(item) : trimmed(item);
      if ((!item.empty() || (gaps && separator != " ")) && !use(item)) return false;
    }
    return true;
  }
};

// Such as (150,250] or [0, 10), which is how pandas and R name a range of numbers.
bool is_interval(std::string_view cell) {
  return (cell.starts_with('(') || cell.ends_with(')')) && std::ranges::count(cell, ',') == 1 &&
         has_only(cell, "([]), +-.0123456789eEInif");
}

class ListSampler : public Sampler {
 public:
  explicit ListSampler(const pb::Feature& feature)
      : Sampler(feature), declared_(!feature.list_separator().empty()) {}

  // Commas and semicolons between words, and spaces between anything but ids, are only text.
  bool see(std::string_view cell) override {
    constexpr int64_t kCellsForVectors = 200;
    if (++cells_ <= kCellsForVectors && is_vector_text(cell)) ++vectors_;
    has_vectors_ = 2 * vectors_ > std::min(cells_, kCellsForVectors);
    intervals_ = intervals_ || is_interval(cell);
    brackets_ =
        brackets_ && is_bracketed(cell) && cell.find_first_of(":[{", 1) == std::string_view::npos;
    if (!may_be_list(cell)) return true;
    for (size_t i = 0; i < kSeparators.size(); ++i) {
      const char separator = kSeparators[i];
      if (cell.find(separator) == std::string_view::npos) continue;
      const bool words = cell.find(' ') != std::string_view::npos &&
                         !has_only(cell, std::string("0123456789 ") + separator);
      ++(words && separator != '|' && separator != '^' ? prose_ : lists_)[i];
    }
    return true;
  }

  bool recognises(pb::Feature& feature) const override {
    const size_t best = std::ranges::max_element(lists_) - lists_.begin();
    if (intervals_) return false;
    if (!brackets_ && (lists_[best] * 20 < cells_ || prose_[best] * 10 >= lists_[best]))
      return false;
    feature.set_list_separator(std::string(1, brackets_ ? ',' : kSeparators[best]));
    return true;
  }

  void complete(pb::Feature& feature, const Context& /*context*/) override {
    feature.set_brackets(true);
    if (!has_vectors_ || declared_) return;
    throw bad_input(
        "{} holds vectors of numbers whose lengths differ; make them equal, or put it in "
        "data.ignore, or in "
        "data.lists if the numbers are names",
        quoted_text(feature.name()));
  }

 private:
  static constexpr std::string_view kSeparators = ";|^, ";

  bool declared_;
  int64_t cells_ = 0;
  int64_t vectors_ = 0;
  bool has_vectors_ = false;
  bool intervals_ = false;
  bool brackets_ = true;
  // For each separator, how many cells it splits into a list, and in how many it is only
  // punctuation.
  std::array<int64_t, kSeparators.size()> lists_{};
  std::array<int64_t, kSeparators.size()> prose_{};
};

std::vector<Declaration> declared_lists(const DataSettings& settings) {
  std::vector<Declaration> all;
  for (const auto& [name, separator] : settings.lists) {
    if (separator.empty()) throw bad_input("data.lists gives {} no separator", quoted_text(name));
    all.push_back({"data.lists", {name}, with_kind(kListKind)});
    all.back().feature.set_list_separator(separator);
  }
  return all;
}

}  // namespace

constinit const Kind kListKind = {.name = "list",
                                  .shown_as = "list",
                                  .heading = "lists",
                                  .commas = Kind::Commas::kKept,
                                  .max_length = rules::kMostListItems,
                                  .encoder = Kind::make<Encoder, ListEncoder>,
                                  .sampler = Kind::make<Sampler, ListSampler>,
                                  .declarations = declared_lists};

}  // namespace clickmill
