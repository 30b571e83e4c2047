// Which values of a feature a report shows, and what it calls them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/keys.h"
#include "proto/model.pb.h"

namespace clickmill {

class ValueGroups {
 public:
  static constexpr int kMost = 8;

  // A key stays in the first group that has it.
  void add(std::string_view name, const std::vector<Key>& keys);
  // Gives one value a group of its own, if there is room.
  void add_value(std::string_view value, Key key);
  pb::FeatureProfile finish();

 private:
  pb::FeatureProfile profile_;
  std::set<Key> grouped_;
};

// `common` has each feature's commonest values in the training rows, with the commonest first.
// Without them, a category tells only present from missing.
pb::Profile groups_of(const pb::ModelSignature& signature,
                      std::vector<std::vector<std::string>> common = {});

}  // namespace clickmill
