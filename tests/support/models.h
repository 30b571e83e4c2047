// The one list of models that the tests of every model are run on.
#pragma once

#include <string>
#include <vector>

#include "base/settings/settings.h"
#include "tests/support/files.h"

namespace clickmill {

struct ModelVariant {
  std::string model;
  std::string option;  // "KEY=VALUE", or empty.

  SettingValues settings() const;
  // For `train`.
  Words arguments() const;
};

// Every model of the catalog, with its defaults.
std::vector<ModelVariant> default_models();
// The default models, plus a variant for each option that changes a model's graph.
std::vector<ModelVariant> model_variants();

std::string variant_name(const testing::TestParamInfo<ModelVariant>& each);

}  // namespace clickmill
