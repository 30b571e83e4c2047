// Chooses a model's crosses: the features, and pairs of them, whose clicks the servers count.
#pragma once

#include <string>
#include <vector>

#include "proto/chunk.pb.h"
#include "proto/signature.pb.h"

namespace clickmill {

// Adds those that data.crosses names, such as "user*item".
void add_named_crosses(const std::vector<std::string>& names, pb::ModelSignature& signature);

// Adds those that lower the loss on the `held_out` rows, if any do. Without such files, it holds
// out the end of its sample of `train`. It reads a bounded number of rows.
void add_helpful_crosses(const std::vector<pb::Layout>& train,
                         const std::vector<pb::Layout>& held_out, pb::ModelSignature& signature);

// Adds those of another model's crosses whose columns the signature still has.
void inherit_crosses(const pb::ModelSignature& source, pb::ModelSignature& signature);

// As data.crosses would name it.
std::string cross_name(const pb::Cross& cross, const pb::ModelSignature& signature);

}  // namespace clickmill
