#include "data/schema/kind_votes.h"

#include <algorithm>

#include "data/text/cells.h"
#include "data/text/timestamp.h"

namespace clickmill {
namespace {

bool has_only(std::string_view cell, std::string_view letters) {
  return cell.find_first_not_of(letters) == std::string_view::npos;
}

// Such as 1,694.87, 3,5, 1,234 or $9.99. Some of those could be lists, and that is for the user to
// say.
bool looks_like_amount(std::string_view cell) {
  if (cell.starts_with('$')) cell.remove_prefix(1);
  if (cell.ends_with('%')) cell.remove_suffix(1);
  const size_t mark = cell.find_last_of(".,");
  return mark != std::string_view::npos && std::ranges::count(cell, cell[mark]) == 1 &&
         has_only(cell, "-0123456789.,");
}

// A date must include its day, since 1007-3 is more likely a code than a month.
bool is_date(std::string_view cell) {
  constexpr size_t kShortest = 8;
  return cell.size() >= kShortest && (cell[4] == '-' || cell[4] == '/') &&
         cell.find(cell[4], 5) < kShortest && (cell.starts_with("19") || cell.starts_with("20")) &&
         parse_timestamp(cell);
}

}  // namespace

bool KindVotes::may_be_number() const {
  constexpr int64_t kPlainlyText = 100;
  return texts_ < kPlainlyText + numbers_;
}

void KindVotes::see(std::string_view cell) {
  ++cells_;
  dates_ = dates_ && is_date(cell);
  truths_ = truths_ && parse_truth(cell);
  brackets_ =
      brackets_ && is_bracketed(cell) && cell.find_first_of(":[{", 1) == std::string_view::npos;
  see_list(cell);
  if (!may_be_number()) return;
  const std::optional<double> value = parse_number(cell);
  if (value || looks_like_amount(cell)) {
    fractional_ = fractional_ || !value || *value != std::floor(*value);
    ++numbers_;
  } else if (!is_missing_number(cell)) {
    ++texts_;
  }
}

// Commas and semicolons between words, and spaces between anything but ids, are only text.
void KindVotes::see_list(std::string_view cell) {
  if (cell.find_first_of(kListSeparators) == std::string_view::npos) return;
  for (size_t i = 0; i < kListSeparators.size(); ++i) {
    const char separator = kListSeparators[i];
    if (cell.find(separator) == std::string_view::npos) continue;
    const bool words = cell.find(' ') != std::string_view::npos &&
                       !has_only(cell, std::string("0123456789 ") + separator);
    ++(words && separator != '|' && separator != '^' ? prose_ : lists_)[i];
  }
}

void KindVotes::decide(pb::Feature& feature) const {
  if (cells_ == 0) return;
  const size_t best = std::ranges::max_element(lists_) - lists_.begin();
  // A whole number may be an id, so only a fraction shows that a column is a quantity. A cell that
  // cannot be read is then an error, and does not quietly cost the column its meaning.
  if (fractional_ && texts_ * 10 <= numbers_) {
    feature.set_kind(pb::Feature::NUMBER);
  } else if (dates_) {
    feature.set_kind(pb::Feature::WEEKDAY);
    feature.set_any_time(true);
  } else if (truths_) {
    feature.set_kind(pb::Feature::TRUTH);
  } else if (brackets_) {
    feature.set_kind(pb::Feature::LIST);
    feature.set_list_separator(",");
  } else if (lists_[best] * 20 >= cells_ && prose_[best] * 10 < lists_[best]) {
    feature.set_kind(pb::Feature::LIST);
    feature.set_list_separator(std::string(1, kListSeparators[best]));
  }
}

}  // namespace clickmill
