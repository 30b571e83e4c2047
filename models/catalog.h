#pragma once

#include <span>
#include <string_view>

#include "models/towers.h"

namespace clickmill {

struct Model {
  std::string_view name;
  TowerFunction* tower;
  // Default sizes. Without a dim the model has no vectors, and without a width no hidden layers.
  std::optional<int> dim;
  std::optional<int> width;
  std::optional<int> depth;
  std::optional<double> dropout;
};

std::span<const Model> all_models();

// Throws for an unknown name.
const Model& find_model(std::string_view name);

// Fills in the model's default sizes, and drops those that it has no use for.
void complete_settings(ModelSettings& settings);

}  // namespace clickmill
