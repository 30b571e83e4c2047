#pragma once

#include <vector>

#include "data/kinds/kinds.h"

namespace clickmill {

// One table and one task, and a feature of each of these kinds.
inline pb::ModelSignature signature_with(const std::vector<const Kind*>& kinds,
                                         double prior = 0.5) {
  pb::ModelSignature signature;
  signature.add_tables();
  signature.add_tasks()->set_prior(prior);
  signature.mutable_tasks(0)->set_weight(1);
  for (const Kind* kind : kinds) {
    pb::Feature& feature = *signature.add_features() = with_kind(*kind);
    feature.set_seed(signature.features_size() - 1);
  }
  return signature;
}

}  // namespace clickmill
