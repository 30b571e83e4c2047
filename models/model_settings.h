#pragma once

#include <optional>
#include <string>

#include "core/base/settings.h"

namespace clickmill {

enum class Gate { kVector, kScalar };
enum class BilinearKind { kPair, kEach, kAll };

struct ModelSettings {
  std::string name;
  // Each model has its own defaults for these; complete_settings() fills them in.
  std::optional<int> dim;
  std::optional<int> width;
  std::optional<int> depth;
  std::optional<double> dropout;
  Gate gate = Gate::kVector;
  BilinearKind bilinear = BilinearKind::kPair;

  void declare(Settings& settings) {
    settings.add("model.name", name, "The tower; see [Models](models.md).");
    settings.add("model.dim", dim, {1, 1024}, "The length of a field's vector.");
    settings.add("model.width", width, {1, 16384}, "The units of a hidden layer.");
    settings.add("model.depth", depth, {1, 64}, "The number of hidden layers.");
    settings.add("model.dropout", dropout, {0, 0.99}, "The chance that a hidden unit is dropped.");
    settings.add_choice("model.gate", gate, {"vector", "scalar"},
                        "Whether FIDE's gate weighs each number of a vector, or the whole vector.");
    settings.add_choice(
        "model.bilinear", bilinear, {"pair", "each", "all"},
        "A bilinear matrix for each pair of fields, for each field, or one for all.");
  }
};

}  // namespace clickmill
