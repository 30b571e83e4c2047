// How a job stands to the model that --init-from names, its source.
#pragma once

#include <string>
#include <vector>

#include "base/settings/settings.h"
#include "data/dataset/split.h"
#include "proto/model.pb.h"

namespace clickmill {

// For each field of a tower, its features and then its crosses: the source's, or -1 if it is new.
std::vector<int> source_fields(const pb::ModelSignature& source, const pb::ModelSignature& own);

// The columns that `a` reads and `b` does not.
std::vector<std::string> columns_only_in(const pb::ModelSignature& a, const pb::ModelSignature& b);

// Throws if the job would be scored on rows that its source was trained on.
void refuse_trained_rows(const Split& files, const pb::Manifest& source, const std::string& folder);

// A line for each setting and column in which the job differs from its source.
std::vector<std::string> describe_changes(const pb::Manifest& source, SettingValues settings,
                                          const pb::ModelSignature& signature);

}  // namespace clickmill
