// Links lists to the columns whose earlier values they hold.
#pragma once

#include <string>
#include <vector>

#include "data/data_settings.h"
#include "data/schema/feature_sample.h"
#include "proto/signature_facts.h"

namespace clickmill {

// Makes histories of the lists that data.histories names or `source` has as such, and if it may
// `infer`, of those whose values and names show it. `seen` has each feature's sample. Returns a
// hint for each link that it might have inferred, but was not sure of.
std::vector<std::string> link_histories(const std::vector<const FeatureSample*>& seen,
                                        const DataSettings& settings, bool infer,
                                        const pb::ModelSignature& source,
                                        pb::ModelSignature& signature);

// As when a history was logged after the row's own click. `labels` are those of the first rows.
bool match_gives_label_away(const std::vector<const FeatureSample*>& seen,
                            const pb::ModelSignature& signature, const HistoryLink& link,
                            std::span<const float> labels);

}  // namespace clickmill
