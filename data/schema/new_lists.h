// A column of single tags often comes to hold lists of them, each of which would be one unseen
// name.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/dataset/data_file.h"

namespace clickmill {

// The columns that the signature reads as single names and the first rows of `files` show to be
// lists, each with its separator.
std::map<std::string, std::string> find_new_lists(const std::vector<DataFile>& files,
                                                  const pb::ModelSignature& signature,
                                                  bool with_label);

// Throws if there are any.
void refuse_new_lists(const std::vector<DataFile>& files, const pb::ModelSignature& signature);

// Has the signature pool their items' rows, where a trained tower can take that, and otherwise
// throws.
void read_new_lists(const std::vector<DataFile>& files, bool with_label,
                    pb::ModelSignature& signature);

}  // namespace clickmill
