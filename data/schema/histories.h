// Links lists to the columns whose earlier values they hold.
#pragma once

#include <string>
#include <vector>

#include "data/data_settings.h"
#include "data/schema/feature_sample.h"

namespace clickmill {

// Makes histories of the lists that data.histories names, and if it may `infer`, of those whose
// values and names show it. `seen` has each feature's sample. Returns a hint for each link that it
// might have inferred, but was not sure of.
std::vector<std::string> link_histories(const std::vector<const FeatureSample*>& seen,
                                        const DataSettings& settings, bool infer,
                                        pb::ModelSignature& signature);

}  // namespace clickmill
