// Which values of a field a report shows, and what it calls them.
#pragma once

#include <string>
#include <vector>

#include "proto/model.pb.h"

namespace clickmill {

// `common` has the field's commonest values in the training rows, with the commonest first.
pb::FieldProfile groups_of(const pb::Field& field, int index,
                           const std::vector<std::string>& common = {});

// For a model that has no groups stored. A category field then tells only present from missing.
pb::Profile groups_of(const pb::Schema& schema);

}  // namespace clickmill
