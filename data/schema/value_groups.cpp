#include "data/schema/value_groups.h"

#include <array>
#include <set>

#include <fmt/format.h>

#include "data/encode/encoder.h"

namespace clickmill {
namespace {

constexpr size_t kMostGroups = 8;

class Groups {
 public:
  // A key stays in the first group that has it.
  void add(std::string_view name, const std::vector<Key>& keys) {
    constexpr size_t kLongestName = 60;
    pb::ValueGroup group;
    group.set_name(std::string(name.substr(0, kLongestName)));
    for (const Key key : keys) {
      if (taken_.insert(key).second) group.add_keys(key);
    }
    if (!group.keys().empty()) *profile_.add_groups() = std::move(group);
  }

  size_t size() const { return profile_.groups_size(); }

  pb::FeatureProfile finish() {
    profile_.add_groups()->set_name("(all others)");
    return std::move(profile_);
  }

 private:
  pb::FeatureProfile profile_;
  std::set<Key> taken_;
};

void add_ranges(const pb::Feature& feature, const FeatureEncoder& encoder, Groups& groups) {
  const std::vector<Key>& keys = encoder.bucket_keys();
  const auto buckets = static_cast<int>(keys.size());
  const int count = std::min<int>(buckets, kMostGroups);
  for (int i = 0; i < count; ++i) {
    const int first = buckets * i / count;
    const int end = buckets * (i + 1) / count;
    const auto edge = [&](int bucket) {
      const double value = feature.edges(bucket - 1);
      const bool whole = std::abs(value) >= 1e4 && std::abs(value) < 1e15;
      return whole ? fmt::format("{:.0f}", value) : fmt::format("{:.5g}", value);
    };
    groups.add(count == 1       ? "(any number)"
               : first == 0     ? "under " + edge(end)
               : end == buckets ? edge(first) + " and up"
                                : edge(first) + " to " + edge(end),
               {keys.begin() + first, keys.begin() + end});
  }
}

void add_times(const pb::Feature& feature, const FeatureEncoder& encoder, Groups& groups) {
  constexpr std::array kDays = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                "Thursday", "Friday", "Saturday"};
  if (feature.kind() == pb::Feature::WEEKDAY) {
    for (unsigned day = 1; day <= 7; ++day) groups.add(kDays[day % 7], {encoder.time_key(day % 7)});
    return;
  }
  for (unsigned hour = 0; hour < 24; hour += 3) {
    groups.add(fmt::format("{:02}:00 to {:02}:59", hour, hour + 2),
               {encoder.time_key(hour), encoder.time_key(hour + 1), encoder.time_key(hour + 2)});
  }
}

}  // namespace

pb::FeatureProfile groups_of(const pb::Feature& feature, int index,
                             const std::vector<std::string>& common) {
  const FeatureEncoder encoder(feature, index);
  Groups groups;
  const auto add_value = [&](std::string_view value) {
    const bool truth = feature.kind() == pb::Feature::TRUTH;
    if (groups.size() == kMostGroups || is_missing(value)) return;
    groups.add(value, {truth ? *encoder.derived(value) : encoder.category(value)});
  };
  switch (feature.kind()) {
    case pb::Feature::NUMBER:
    case pb::Feature::FREQUENCY:
      add_ranges(feature, encoder, groups);
      break;
    case pb::Feature::WEEKDAY:
    case pb::Feature::HOUR_OF_DAY:
      add_times(feature, encoder, groups);
      break;
    case pb::Feature::PREVIOUS_LABEL:
      groups.add("0", {previous_label_key(index, 0)});
      groups.add("1", {previous_label_key(index, 1)});
      groups.add("(none)", {previous_label_key(index, kNoLabel)});
      break;
    default:
      std::ranges::for_each(common, add_value);
  }
  groups.add("(missing)", {encoder.category("")});
  return groups.finish();
}

pb::Profile groups_of(const pb::ModelSignature& signature) {
  pb::Profile profile;
  for (int f = 0; f < signature.features_size(); ++f)
    *profile.add_features() = groups_of(signature.features(f), f);
  return profile;
}

}  // namespace clickmill
