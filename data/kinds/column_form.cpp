#include "data/kinds/column_form.h"

#include <absl/strings/ascii.h>

#include "data/cells/parsing.h"
#include "data/kinds/sampler.h"

namespace clickmill {
namespace {

bool all_digits(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isdigit); }

// As R writes 1e+05 and Java 1.2345678E7. With neither a point nor a sign, 1e5 may be a hex id.
bool may_have_exponent(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.size() > 3 && (text[1] == '.' || text[2] == '+') &&
         text.find_first_of("eE") != std::string_view::npos;
}

double nearest_whole(double number, const pb::ColumnForm& form) {
  if (form.few_numbers().empty()) return std::floor(number + 0.5);
  return std::ranges::min(form.few_numbers(), {},
                          [&](double each) { return std::abs(each - number); });
}

}  // namespace

std::string_view usual_spelling(std::string_view name, const pb::ColumnForm& form, Text& buffer) {
  name = without_zero_fraction(name);
  if (may_have_exponent(name) ||
      (form.whole_numbers() && name.find('.') != std::string_view::npos)) {
    const std::optional<double> number = parse_number(name);
    const bool whole = number && *number == std::trunc(*number);
    if (!whole && !(number && form.whole_numbers())) return name;
    format_real(buffer, 0.0 + (whole ? *number : nearest_whole(*number, form)));
    return {buffer.data(), buffer.size()};
  }
  if (form.unpadded() && name.starts_with('0') && all_digits(name))
    name.remove_prefix(std::min(name.size() - 1, name.find_first_not_of('0')));
  return name;
}

bool is_rounded_by_spreadsheet(std::string_view cell) {
  return (cell.size() == 10 || cell.size() == 11) && cell[1] == '.' &&
         cell.substr(cell.size() - 4, 2) == "E+" && parse_number(cell) >= rules::kLeastRoundedId;
}

void FormSampler::see(std::string_view cell, bool missing, bool as_name) {
  ++cells_;
  if (missing) {
    ++missing_;
    if (as_name && !markers_.contains(cell)) markers_.emplace(cell);
    return;
  }
  if (cells_ - missing_ <= kCellsForLabels && parse_label(cell)) ++label_like_;
  if (as_name) see_name(cell);
}

void FormSampler::see_name(std::string_view cell) {
  constexpr int64_t kPlainlyText = 100;
  const std::optional<double> number =
      texts_ < kPlainlyText + numbers_ ? parse_number(cell) : std::nullopt;
  if (!number) {
    ++texts_;
    codes_ += cell.size() <= 5 && std::ranges::all_of(cell, absl::ascii_isupper) ? 1 : 0;
    if (!separators_ && (may_be_list(cell) || cell[0] == '[' || cell[0] == '{')) {
      separators_ = cell.find_first_of(";|^,") != std::string_view::npos || is_bracketed(cell) ||
                    has_only(cell, "0123456789 ");
    }
    return;
  }
  ++numbers_;
  fractions_ = fractions_ || *number != std::trunc(*number);
  if (distinct_.size() < kFewNumbers) distinct_.insert(*number);
  cell = without_zero_fraction(cell);
  padded_ = padded_ || (cell.size() > 1 && cell[0] == '0');
  shortest_ = std::min(shortest_, cell.size());
  longest_ = std::max(longest_, cell.size());
}

// A tool writes all its missing cells in one way. So of several markers only the plainest means a
// gap, and among codes NA is one more code.
void FormSampler::add_named_markers(pb::ColumnForm& form) const {
  bool has_gap = markers_.contains("") || markers_.contains("\\N");
  for (const std::string_view word : {"null", "NaN", "NA"}) {
    const bool named = has_gap || (word == "NA" && 2 * codes_ > texts_);
    for (const std::string& marker : markers_) {
      if (!same_name(marker, word)) continue;
      if (named) form.add_named_markers(marker);
      has_gap = true;
    }
  }
}

pb::ColumnForm FormSampler::form(bool declared) const {
  const auto share = [](int64_t part, int64_t all) {
    return static_cast<float>(static_cast<double>(part) /
                              static_cast<double>(std::max<int64_t>(1, all)));
  };
  pb::ColumnForm form;
  form.set_missing(share(missing_, cells_));
  form.set_label_like(share(label_like_, std::min(kCellsForLabels, cells_ - missing_)));
  form.set_single_names(!separators_ && !declared);
  if (numbers_ == 0 || texts_ * 10 > numbers_) {
    add_named_markers(form);
  } else if (!fractions_) {
    form.set_unpadded(!padded_ || shortest_ == longest_);
    form.set_whole_numbers(!declared);
    if (!declared && distinct_.size() < kFewNumbers)
      form.mutable_few_numbers()->Assign(distinct_.begin(), distinct_.end());
  }
  return form;
}

}  // namespace clickmill
