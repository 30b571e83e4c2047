// A quantity, such as a price. Its key is its bucket, and the buckets hold about as many rows each.

#include <numeric>

#include <fmt/format.h>

#include "base/text/json.h"
#include "data/kinds/buckets.h"
#include "data/kinds/kinds.h"
#include "data/text/records.h"

namespace clickmill {
namespace {

class NumberEncoder final : public EncoderOf<NumberEncoder, BucketEncoder> {
 public:
  explicit NumberEncoder(const pb::Feature& feature)
      : EncoderOf(feature), fill_(parse_number(feature.fill())) {
    constexpr int kSmall = 1000;
    for (int value = 0; value < kSmall; ++value) small_buckets_.push_back(bucket(value));
    encode_fill();
  }

  std::optional<Key> encode(Cell cell, const Row& /*row*/) const override {
    if (!cell.is_text()) return encode_typed(cell);
    if (cell.text().size() > 3) return encode_any(cell);
    // Most counts have up to three digits, and many are missing. A loop over so few digits, or a
    // test for none, would be a mispredicted branch.
    const size_t size = cell.text().size();
    const char* const starts[] = {"0", cell.text().data()};
    const char* text = starts[size > 0 ? 1 : 0];
    const size_t last = size - (size > 0 ? 1 : 0);
    const auto digit = [&](size_t at) { return static_cast<uint8_t>(text[at] - '0'); };
    const unsigned ones = digit(last);
    const unsigned tens = digit(last / 2) * ((last + 1) / 2);
    const unsigned hundreds = digit(0) * (last / 2);
    if (std::max({ones, tens, hundreds}) > 9) return encode_any(cell);
    const Key keys[] = {missing_key(),
                        bucket_key(small_buckets_[100 * hundreds + 10 * tens + ones])};
    return keys[size > 0 ? 1 : 0];
  }

  std::string expected(Cell cell, bool from_file) const override {
    if (!from_file) return "a plain number";
    if (with_decimal_point(cell.to_string())) {
      return "a plain number; set data.decimal=comma if that is a decimal comma, or put the column "
             "in data.lists if it separates items";
    }
    return "a plain number; if the column holds names or lists, train with it in data.categories "
           "or data.lists";
  }

  std::optional<double> value(Cell cell) const override {
    const std::optional<double> number = cell.number();
    return number && !is_marked_missing(*number) ? number : fill_;
  }

  void describe(Json& entry) const override {
    BucketEncoder::describe(entry);
    if (feature().has_missing_number()) entry["missing_number"] = feature().missing_number();
    if (fill_) entry["fill"] = *fill_;
  }

 private:
  bool is_marked_missing(double number) const {
    return feature().has_missing_number() && number == feature().missing_number();
  }

  Key key_of(double number) const {
    if (is_marked_missing(number)) return missing_key();
    const bool small = number >= 0 && number < static_cast<double>(small_buckets_.size());
    const int64_t whole = small ? static_cast<int64_t>(number) : 0;
    return bucket_key(static_cast<double>(whole) == number ? small_buckets_[whole]
                                                           : bucket(number));
  }

  std::optional<Key> encode_typed(Cell cell) const {
    const std::optional<double> number = cell.number();
    return number ? std::optional(key_of(*number)) : std::nullopt;
  }

  __attribute__((noinline)) std::optional<Key> encode_any(Cell cell) const {
    if (const std::optional<double> number = parse_number(cell.text())) return key_of(*number);
    if (is_missing_number(cell)) return missing_key();
    return std::nullopt;
  }

  std::optional<double> fill_;
  std::vector<uint16_t> small_buckets_;  // Most counts are small, and skip the search.
};

// Such as 1,234,567 or 1 950.55: the digits before any fraction are in groups of three.
bool has_thousands_marks(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  const size_t first = cell.find_first_not_of("0123456789");
  if (first == 0 || first > 3) return false;
  const std::string_view mark = cell.substr(first, cell.find_first_of("0123456789", first) - first);
  if (mark != "," && !without_spaced_thousands(fmt::format("1{}000", mark))) return false;
  for (cell.remove_prefix(first); cell.starts_with(mark); cell.remove_prefix(mark.size() + 3)) {
    if (cell.size() < mark.size() + 3 || !has_only(cell.substr(mark.size(), 3), "0123456789"))
      return false;
  }
  return cell.empty() ||
         ((cell[0] == '.' || cell[0] == ',') && has_only(cell.substr(1), "0123456789"));
}

std::string_view without_unit(std::string_view cell) {
  for (const std::string_view unit : {"$", "€", "£", "¥", "%"}) {
    if (cell.starts_with(unit)) cell = trimmed(cell.substr(unit.size()));
    if (cell.ends_with(unit)) cell = trimmed(cell.substr(0, cell.size() - unit.size()));
  }
  return cell;
}

// Such as 1,694.87 or 3,5. Some of those could be lists, and that is for the user to say.
bool has_one_last_mark(std::string_view cell) {
  const size_t mark = cell.find_last_of(".,");
  return mark != std::string_view::npos && std::ranges::count(cell, cell[mark]) == 1 &&
         has_only(cell, "-0123456789.,");
}

class NumberSampler : public Sampler {
 public:
  explicit NumberSampler(const pb::Feature& feature) : Sampler(feature) {
    if (feature.has_missing_number()) missing_number_ = feature.missing_number();
  }

  bool accepts(std::string_view cell) const override {
    return is_missing_number(cell) || parse_number(cell);
  }
  bool counts_as_missing(std::string_view cell) const override {
    return is_missing_number(cell) || (missing_number_ && parse_number(cell) == missing_number_);
  }

  bool see(std::string_view cell) override {
    constexpr int64_t kPlainlyText = 100;
    const std::optional<double> value = parse_number(cell);
    if (value) values_.push_back(*value);
    const std::string_view amount = value ? "" : without_unit(cell);
    if (value || has_one_last_mark(amount)) {
      fractional_ = fractional_ || !value || *value != std::floor(*value);
      ++numbers_;
    } else if (has_thousands_marks(amount)) {
      const bool could_be_ids = amount.find_first_of(", ") == 3 && amount.size() % 4 == 3;
      ++(could_be_ids ? id_lists_ : thousands_);
      ++numbers_;
    } else if (!is_missing_number(cell)) {
      ++texts_;
    }
    return texts_ < kPlainlyText + numbers_;
  }

  // A whole number may be an id, so only a fraction shows that a column is a quantity. A cell that
  // cannot be read is then an error, and does not quietly cost the column its meaning.
  bool recognises(pb::Feature& /*feature*/) const override {
    return (fractional_ || 2 * thousands_ > id_lists_) && texts_ * 10 <= numbers_;
  }

  void complete(pb::Feature& feature, const Context& context) override {
    using Fill = DataSettings::Fill;
    const Fill fill = context.settings.fill_numbers;
    if (fill == Fill::kCommonest) feature.set_fill(context.commonest_value());
    if (fill == Fill::kZero) feature.set_fill("0");
    if (fill == Fill::kMean && !values_.empty()) {
      feature.set_fill(fmt::to_string(std::reduce(values_.begin(), values_.end()) /
                                      static_cast<double>(values_.size())));
    }
    set_bucket_edges(std::move(values_), context, feature);
  }

 private:
  std::optional<double> missing_number_;
  std::vector<double> values_;
  int64_t numbers_ = 0;  // Includes cells that look numeric but do not parse, such as $9.99.
  int64_t texts_ = 0;
  int64_t thousands_ = 0;  // Such as 12 345.
  int64_t id_lists_ = 0;   // Such as 101 205, which could be either.
  bool fractional_ = false;
};

std::vector<Declaration> declared_numbers(const DataSettings& settings) {
  return {{"data.numbers", settings.numbers, with_kind(kNumberKind)}};
}

}  // namespace

constinit const Kind kNumberKind = {.name = "number",
                                    .shown_as = "number",
                                    .heading = "numbers",
                                    .numeric = true,
                                    .encoder = Kind::make<Encoder, NumberEncoder>,
                                    .sampler = Kind::make<Sampler, NumberSampler>,
                                    .declarations = declared_numbers};

}  // namespace clickmill
