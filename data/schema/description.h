// Describes an inferred signature in words, for the start of a job and for `inspect`.
#pragma once

#include <string>
#include <vector>

#include "data/schema/inference.h"

namespace clickmill {

// "comma-separated text with a header, gzip"
std::string describe_form(const DataFile& file);

// "about 45,000 rows, 3.1% with click = 1"
std::string describe_size(const InferredSchema& inferred);

// A line for each kind, with its columns.
std::vector<std::string> describe_features(const pb::ModelSignature& signature);
// Lines about row weights, duplicate rows and sequences.
std::vector<std::string> describe_rows(const pb::ModelSignature& signature);
// Lines about the columns that are left out, and those that perhaps should be.
std::vector<std::string> describe_omissions(const InferredSchema& inferred);

// What a user should know of how a model was trained: leaks, and evicted rows.
std::vector<std::string> describe_cautions(const pb::Manifest& model);

}  // namespace clickmill
