#pragma once

#include <span>
#include <string_view>

#include "models/towers.h"

namespace clickmill {

// An entry in the catalog of models: a name, a tower function and its default settings.
struct Model {
  // What the tower reads from each row.
  enum class Input {
    kLinearWeights,  // Linear weights alone.
    kEmbeddings,     // Also an embedding for each field.
    kNumbers,        // Embeddings, and each numeric field as a plain number.
    kSequences,      // Embeddings, in windows of a sequence. Labels may be missing.
    kColumns,        // Plain numbers, and embeddings sized per column. Labels may be missing.
  };

  std::string_view name;
  TowerFunction* tower;
  Input input = Input::kEmbeddings;

  // The model's defaults. If `deep` or `gate` is kNone here and the settings ask for one,
  // build_tower_graph() adds it around the tower.
  std::optional<int> dim = 16;
  int width = 400;
  int depth = 3;
  double dropout = 0;
  bool batch_norm = false;
  double scale = 10;  // Multiplies the embeddings, which start too small to affect a network.
  Deep deep = Deep::kMlp;
  Gate gate = Gate::kNone;
  int reduction = 3;
  int cross_layers = 0;
  int cross_width = 16;
  // Whether embeddings reach the logit only through the layers that model.batch_norm normalises.
  bool all_normalised = false;
  pb::Feature::Pooling pooling = pb::Feature::MEAN;
  // Whether it has no output layer. With several labels, each then gets a linear function of the
  // embeddings too.
  bool shallow = false;
  bool attends = false;  // Whether histories are pooled by attention before the tower reads them.
  bool funnel = false;   // As in pb::ModelSignature.
  std::optional<int> experts;
  double highest_rate = 0.3;  // Of the table's embeddings, by default.
};

std::span<const Model> all_models();

// Throws for an unknown name.
const Model& find_model(std::string_view name);

inline bool has_embeddings(std::string_view name) {
  return find_model(name).input != Model::Input::kLinearWeights;
}

// Fills in the model's defaults.
void complete_settings(ModelSettings& settings);

// Whether the tower takes numeric fields as plain numbers. `settings` must be complete.
bool reads_plain_numbers(const ModelSettings& settings);

// The model of a job that names none.
inline constexpr std::string_view kRecommendedModel = "gated-wide-deep";

struct TableRates {
  double embedding;
  double linear_weight;
};
// Adagrad's rates, unless they are given. `settings` must be complete.
TableRates table_rates_for(const ModelSettings& settings, const pb::ModelSignature& signature);

// Sets what a signature owes to its model: a table for each length of embedding, and how lists are
// pooled. `settings` must be complete. With `keep_tables`, each feature stays in the table that an
// earlier model gave it.
void fit_signature(const ModelSettings& settings, pb::ModelSignature& signature,
                   bool keep_tables = false);

}  // namespace clickmill
