#include "data/kinds/value_groups.h"

#include "data/kinds/kinds.h"

namespace clickmill {

void ValueGroups::add(std::string_view name, const std::vector<Key>& keys) {
  constexpr size_t kLongestName = 60;
  pb::ValueGroup group;
  group.set_name(std::string(name.substr(0, kLongestName)));
  for (const Key key : keys) {
    if (grouped_.insert(key).second) group.add_keys(key);
  }
  if (!group.keys().empty()) *profile_.add_groups() = std::move(group);
}

void ValueGroups::add_value(std::string_view value, Key key) {
  if (profile_.groups_size() < kMost && !value.empty()) add(value, {key});
}

pb::FeatureProfile ValueGroups::finish() {
  auto& groups = *profile_.mutable_groups();
  const auto number_of = [](const pb::ValueGroup& group) { return parse_number(group.name()); };
  const auto numbers_end = std::ranges::find_if_not(
      groups, [&](const pb::ValueGroup& group) { return number_of(group).has_value(); });
  std::sort(groups.begin(), numbers_end,
            [&](const auto& a, const auto& b) { return number_of(a) < number_of(b); });
  profile_.add_groups()->set_name("(all others)");
  return std::move(profile_);
}

pb::Profile groups_of(const pb::ModelSignature& signature,
                      std::vector<std::vector<std::string>> common) {
  common.resize(signature.features_size());
  pb::Profile profile;
  for (int f = 0; f < signature.features_size(); ++f) {
    const std::unique_ptr<Encoder> encoder = encoder_of(signature.features(f));
    ValueGroups groups;
    encoder->add_groups(common[f], groups);
    groups.add("(missing)", {encoder->missing_key()});
    *profile.add_features() = groups.finish();
  }
  return profile;
}

}  // namespace clickmill
