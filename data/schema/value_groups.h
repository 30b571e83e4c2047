// Which values of a feature a report shows, and what it calls them.
#pragma once

#include <string>
#include <vector>

#include "proto/model.pb.h"

namespace clickmill {

// `common` has the feature's commonest values in the training rows, with the commonest first.
pb::FeatureProfile groups_of(const pb::Feature& feature, int index,
                             const std::vector<std::string>& common = {});

// For a model that has no groups stored. A category feature then tells only present from missing.
pb::Profile groups_of(const pb::ModelSignature& signature);

}  // namespace clickmill
