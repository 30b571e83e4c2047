#include "models/catalog.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/base/text.h"

namespace clickmill {

std::span<const Model> all_models() {
  static constexpr std::array kModels = {
      Model{"lr", lr},
      Model{"fm", fm, 16},
      Model{"deepfm", deepfm, 16, 400, 3, 0.0},
      Model{"fide", fide, 20, 512, 5, 0.5},
  };
  return kModels;
}

const Model& find_model(std::string_view name) {
  std::vector<std::string> names;
  for (const Model& model : all_models()) {
    if (model.name == name) return model;
    names.emplace_back(model.name);
  }
  throw bad_input("model.name is {}; choose with --model from {}", quoted_text(name),
                  fmt::join(names, ", "));
}

void complete_settings(ModelSettings& settings) {
  const Model& model = find_model(settings.name);
  const auto complete = [](auto& setting, const auto& standard) {
    if (!setting || !standard) setting = standard;
  };
  complete(settings.dim, model.dim);
  complete(settings.width, model.width);
  complete(settings.depth, model.depth);
  complete(settings.dropout, model.dropout);
}

}  // namespace clickmill
