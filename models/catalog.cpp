#include "models/catalog.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "base/error.h"
#include "base/text/text.h"

namespace clickmill {

std::span<const Model> all_models() {
  using Input = Model::Input;
  // clang-format off
  static constexpr Model kModels[] = {
      {.name = "fide", .tower = fide, .dim = 20, .width = 512, .depth = 5, .dropout = 0.5,
       .deep = Deep::kHgr, .gate = Gate::kVector, .highest_rate = 0.1},
      {.name = "fide-shallow", .tower = fide_shallow, .dim = 20, .scale = 1, .deep = Deep::kNone, .gate = Gate::kVector,
       .shallow = true},
      {.name = "sefm", .tower = sefm, .dim = 10, .width = 256, .depth = 2, .dropout = 0.5,
       .reduction = 2},
      {.name = "gru", .tower = gru, .input = Input::kSequences, .dim = 8, .width = 256, .deep = Deep::kNone},
      {.name = "rnn", .tower = rnn, .input = Input::kSequences, .dim = 8, .width = 256, .deep = Deep::kNone},
      {.name = "ladder", .tower = ladder, .input = Input::kColumns, .dim = std::nullopt, .width = 800,
       .depth = 4, .deep = Deep::kNone},
      {.name = "lr", .tower = lr, .input = Input::kLinearWeights, .dim = std::nullopt, .deep = Deep::kNone,
       .shallow = true},
      {.name = "fm", .tower = fm, .deep = Deep::kNone, .shallow = true},
      {.name = "dnn", .tower = dnn, .all_normalised = true},
      {.name = "fnn", .tower = fnn, .dropout = 0.5},
      {.name = "wide-deep", .tower = wide_deep, .all_normalised = true},
      {.name = "gated-wide-deep", .tower = gated_wide_deep, .width = 128, .depth = 2, .dropout = 0.1, .batch_norm = true,
       .all_normalised = true, .attends = true},
      {.name = "deepfm", .tower = deepfm},
      {.name = "xdeepfm", .tower = xdeepfm, .dim = 10, .depth = 2, .cross_layers = 2, .cross_width = 32},
      {.name = "fibinet", .tower = fibinet, .dim = 10, .dropout = 0.5},
      {.name = "autoint", .tower = autoint, .deep = Deep::kNone, .cross_layers = 3, .cross_width = 32,
       .highest_rate = 0.03},
      {.name = "difm", .tower = difm, .width = 256, .depth = 2, .shallow = true},
      {.name = "frnet", .tower = frnet, .dim = 20, .width = 128, .depth = 1, .deep = Deep::kNone,
       .cross_width = 20, .shallow = true, .highest_rate = 0.03},
      {.name = "dcn", .tower = dcn, .cross_layers = 3},
      {.name = "dcnv2", .tower = dcnv2, .cross_layers = 2},
      {.name = "dlrm", .tower = dlrm, .input = Input::kNumbers, .scale = 3, .pooling = pb::Feature::SUM},
      {.name = "finalmlp", .tower = finalmlp, .width = 256, .depth = 2, .dropout = 0.2, .batch_norm = true,
       .all_normalised = true},
      {.name = "finalnet", .tower = finalnet, .width = 256, .depth = 2, .dropout = 0.1, .batch_norm = true,
       .all_normalised = true},
      {.name = "din", .tower = din, .width = 128, .depth = 2, .dropout = 0.1, .batch_norm = true,
       .all_normalised = true, .attends = true},
      {.name = "mmoe", .tower = mmoe, .width = 128, .depth = 1, .dropout = 0.1, .batch_norm = true,
       .all_normalised = true, .attends = true, .experts = 4},
      {.name = "ple", .tower = ple, .width = 64, .depth = 2, .dropout = 0.1, .batch_norm = true,
       .all_normalised = true, .attends = true, .experts = 1},
      {.name = "esmm", .tower = esmm, .width = 128, .depth = 2, .dropout = 0.1, .batch_norm = true,
       .all_normalised = true, .attends = true, .funnel = true},
  };
  // clang-format on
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
  if (!settings.dim || model.input == Model::Input::kLinearWeights) settings.dim = model.dim;
  settings.width = settings.width.value_or(model.width);
  settings.depth = settings.depth.value_or(model.depth);
  settings.dropout = settings.dropout.value_or(model.dropout);
  settings.batch_norm = settings.batch_norm.value_or(model.batch_norm);
  settings.scale = settings.scale.value_or(model.scale);
  settings.deep = settings.deep.value_or(model.deep);
  settings.gate = settings.gate.value_or(model.gate);
  settings.reduction = settings.reduction.value_or(model.reduction);
  settings.cross_layers = settings.cross_layers.value_or(model.cross_layers);
  settings.cross_width = settings.cross_width.value_or(model.cross_width);
  if (!settings.experts) settings.experts = model.experts;
}

bool reads_plain_numbers(const ModelSettings& settings) {
  const Model::Input input = find_model(settings.name).input;
  return input == Model::Input::kNumbers || (input == Model::Input::kColumns && !settings.dim);
}

// Logs of users and items need the high rate, since each row has few updates in which to move.
// Without batch norm, the noise that a step puts into the logit grows with the number of pairs of
// columns. Towers that multiply three or more embeddings together are unstable at the high
// rate, and have a limit of their own.
TableRates table_rates_for(const ModelSettings& settings, const pb::ModelSignature& signature) {
  constexpr double kHighest = 0.3;
  constexpr double kFewColumns = 10;
  std::set<std::string_view> columns;
  for (const pb::Feature& feature : signature.features()) columns.insert(feature.name());
  const double share = std::min(1.0, kFewColumns / static_cast<double>(columns.size()));
  const double rate = kHighest * share * share * share;
  const bool normalised = find_model(settings.name).all_normalised && *settings.batch_norm &&
                          settings.deep == Deep::kMlp;
  const double highest = find_model(settings.name).highest_rate;
  return {normalised ? highest : std::clamp(rate, 0.02, highest), std::max(rate, 0.05)};
}

}  // namespace clickmill
