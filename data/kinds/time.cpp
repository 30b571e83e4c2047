// A column of times gives two features: the weekday, and the hour of the day.

#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "base/error.h"
#include "base/text/json.h"
#include "data/cells/local_dates.h"
#include "data/cells/timestamp.h"
#include "data/kinds/kinds.h"
#include "data/kinds/value_groups.h"

namespace clickmill {
namespace {

class TimeEncoder final : public EncoderOf<TimeEncoder> {
 public:
  explicit TimeEncoder(const pb::Feature& feature)
      : EncoderOf(feature), weekday_(&kind_of(feature) == &kWeekdayKind) {}

  std::optional<Key> encode(Cell cell, const Row& /*row*/) const override {
    if (is_missing(cell)) return missing_key();
    const std::optional<Hour> hour = feature().any_time() ? hour_of(cell) : parse_hour(cell);
    // Where a time is a number, 0 or -1 stands for never.
    if (!hour && (is_missing_number(cell) ||
                  std::ranges::count(rules::kNeverTimes, cell.number().value_or(NAN)) > 0))
      return missing_key();
    if (!hour) return std::nullopt;
    return key_of(weekday_ ? hour->weekday : hour->of_day);
  }

  std::string expected(Cell /*cell*/, bool /*from_file*/) const override {
    constexpr std::array kFirstParts = {"year", "year or the day", "year or the month"};
    if (!feature().any_time()) return "an hour of the form YYMMDDHH";
    return fmt::format("a date that starts with the {}, or a Unix time",
                       kFirstParts.at(feature().form().date_order()));
  }

  void add_groups(const std::vector<std::string>& /*common*/, ValueGroups& groups) const override {
    constexpr std::array kDays = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                  "Thursday", "Friday", "Saturday"};
    for (unsigned day = 1; weekday_ && day <= 7; ++day)
      groups.add(kDays[day % 7], {key_of(day % 7)});
    for (unsigned hour = 0; !weekday_ && hour < 24; hour += 3) {
      groups.add(fmt::format("{:02}:00 to {:02}:59", hour, hour + 2),
                 {key_of(hour), key_of(hour + 1), key_of(hour + 2)});
    }
  }

  void describe(Json& entry) const override {
    entry["any_time"] = feature().any_time();
    for (unsigned part = 0; part < kind_of(feature()).distinct; ++part)
      entry["keys"].push_back(exported_key(key_of(part)));
  }

 private:
  std::optional<Hour> hour_of(Cell cell) const {
    const pb::ColumnForm& form = feature().form();
    if (cell.is_date_or_time() || !feature().has_form()) return hour_of_time(cell);
    const std::optional<std::string> date =
        cell.with_text([&](std::string_view text) -> std::optional<std::string> {
          const std::optional<YearLastDate> local = YearLastDate::parse(text);
          if (local && (local->known_day_first || local->first == local->second ||
                        form.date_order() != pb::ColumnForm::YEAR_FIRST))
            return local->with_year_first(form.date_order() == pb::ColumnForm::DAY_FIRST);
          return form.digits_are_dates() ? with_date_separators(text) : std::nullopt;
        });
    return hour_of_time(date ? Cell(*date) : cell);
  }

  // Of an hour of the day, or of a weekday counted from Sunday.
  Key key_of(unsigned part) const { return hash_of(name_seed(), part); }

  bool weekday_;
};

// A date must include its day, since 1007-3 is more likely a code than a month.
bool is_date(std::string_view cell) {
  constexpr size_t kShortest = 8;
  return cell.size() >= kShortest && (cell[4] == '-' || cell[4] == '/') &&
         cell.find(cell[4], 5) < kShortest && (cell.starts_with("19") || cell.starts_with("20")) &&
         parse_timestamp(cell);
}

// From 2001 to 2039, in seconds or any finer unit.
bool may_be_unix_time(std::string_view cell) {
  constexpr double kEarliest = 1e9;
  constexpr double kLatest = 2.2e9;
  double seconds = parse_number(cell).value_or(0);
  for (int finer = 0; finer < 3 && seconds > kLatest; ++finer) seconds /= 1000;
  // An hour such as 2024030514 would be a second of 2034.
  const bool hour = cell.starts_with("20") && parse_hour(cell);
  return seconds >= kEarliest && seconds <= kLatest && !hour;
}

// Such as ts, event_time or createdAt. Ten-digit ids look just like Unix times, so a name must
// agree.
bool is_name_of_time(const std::string& name) {
  std::string separated;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && absl::ascii_isupper(name[i]) && absl::ascii_islower(name[i - 1])) separated += '_';
    separated += absl::ascii_isalpha(name[i]) ? absl::ascii_tolower(name[i]) : '_';
  }
  const std::vector<std::string> words = absl::StrSplit(separated, '_', absl::SkipEmpty());
  const auto is_of_time = [](const std::string& word) {
    constexpr std::array kWords = {"time", "timestamp", "datetime", "unixtime", "stamp",
                                   "date", "epoch",     "ts",       "at"};
    return std::ranges::count(kWords, word) > 0;
  };
  return std::ranges::any_of(words, is_of_time) && words.back() != "id";
}

class TimeSampler : public Sampler {
 public:
  explicit TimeSampler(const pb::Feature& feature)
      : Sampler(feature),
        declared_(feature.any_time()),
        only_unix_times_(is_name_of_time(feature.name())) {}

  bool see(std::string_view cell) override {
    const std::optional<YearLastDate> local = YearLastDate::parse(cell);
    if (local) see_local(*local, cell);
    only_dates_ = only_dates_ && (local ? fits_an_order(*local) : is_date(cell));
    only_unix_times_ = only_unix_times_ && may_be_unix_time(cell);
    has_late_unix_times_ =
        has_late_unix_times_ ||
        (cell.size() == 10 && (cell.starts_with("19") || cell.starts_with("20")) &&
         parse_number(cell) && !with_date_separators(cell));
    return declared_ || only_dates_ || only_unix_times_;
  }

  bool recognises(pb::Feature& feature) const override {
    feature.set_any_time(only_dates_ || only_unix_times_);
    return feature.any_time();
  }

  void complete(pb::Feature& feature, const Context& context) override {
    using Dates = DataSettings::Dates;
    pb::ColumnForm& form = *feature.mutable_form();
    form.set_digits_are_dates(!has_late_unix_times_);
    std::optional<Dates> order = context.settings.dates;
    if (!order && example_.empty()) return;
    // 24/03/04 may start with its year, but a log spans only a few.
    const bool may_start_with_year =
        !month_first_ && !short_year_starts_.empty() && short_year_starts_.size() <= 4;
    if (!order && (day_first_ == month_first_ || may_start_with_year)) {
      throw bad_input(
          "{} has dates such as {}, and the rows do not show which part is the day; set data.dates "
          "to day-first or month-first",
          quoted_text(feature.name()), quoted_text(example_));
    }
    const bool day_first = order ? order == Dates::kDayFirst : day_first_;
    form.set_date_order(day_first ? pb::ColumnForm::DAY_FIRST : pb::ColumnForm::MONTH_FIRST);
  }

 private:
  static bool fits_an_order(const YearLastDate& date) {
    const std::string day_first = date.with_year_first(true);
    const std::string month_first = date.with_year_first(false);
    return parse_timestamp(day_first) || parse_timestamp(month_first);
  }

  void see_local(const YearLastDate& date, std::string_view cell) {
    if (date.known_day_first || date.first == date.second) return;
    if (example_.empty()) example_ = cell;
    day_first_ = day_first_ || date.first > 12;
    month_first_ = month_first_ || date.second > 12;
    if (date.short_year) short_year_starts_.insert(date.first);
  }

  bool declared_;
  bool only_dates_ = true;
  bool only_unix_times_;
  bool has_late_unix_times_ = false;  // From 2030 on, when they can look like dates.
  std::string example_;               // A date whose order must be found.
  bool day_first_ = false;
  bool month_first_ = false;
  std::set<int> short_year_starts_;  // The first parts of dates whose last has two digits.
};

std::vector<Declaration> declared_times(const DataSettings& settings) {
  pb::Feature any_time = with_kind(kWeekdayKind);
  any_time.set_any_time(true);
  return {{"data.hours", settings.hours, with_kind(kWeekdayKind)},
          {"data.times", settings.times, any_time}};
}

}  // namespace

constinit const Kind kWeekdayKind = {.name = "weekday",
                                     .shown_as = "time",
                                     .heading = "weekday and hour",
                                     .title = "{} (weekday)",
                                     .distinct = 7,
                                     .companion = &kHourOfDayKind,
                                     .encoder = Kind::make<Encoder, TimeEncoder>,
                                     .sampler = Kind::make<Sampler, TimeSampler>,
                                     .declarations = declared_times};

constinit const Kind kHourOfDayKind = {.name = "hour_of_day",
                                       .title = "{} (time of day)",
                                       .distinct = 24,
                                       .encoder = Kind::make<Encoder, TimeEncoder>};

}  // namespace clickmill
