#pragma once

#include <span>
#include <string_view>

#include "models/towers.h"

namespace clickmill {

struct Model {
  // What it reads of a row.
  enum class Input {
    kLinearWeights,  // First-order weights alone.
    kEmbeddings,     // Also a vector for each field.
    kNumbers,        // Those vectors, and each quantity as a plain number.
    kSequences,      // Vectors, in windows of one key's rows. Labels may be missing.
    kColumns,        // Plain numbers, and vectors sized for each column. Labels may be missing.
  };

  std::string_view name;
  TowerFunction* tower;
  Input input = Input::kEmbeddings;

  // Its defaults. One whose `deep` or `gate` is none gets those from outside, if they are asked
  // for.
  std::optional<int> dim = 16;
  int width = 400;
  int depth = 3;
  double dropout = 0;
  double scale = 10;  // The table's vectors start too small for a network to take notice of.
  Deep deep = Deep::kMlp;
  Gate gate = Gate::kNone;
  int reduction = 3;
  int cross_layers = 0;
  int cross_width = 16;
};

std::span<const Model> all_models();

// Throws for an unknown name.
const Model& find_model(std::string_view name);

// Fills in the model's defaults.
void complete_settings(ModelSettings& settings);

// Whether the tower takes quantities as plain numbers. `settings` must be complete.
bool reads_plain_numbers(const ModelSettings& settings);

// The length of a table row's vector. `settings` must be complete.
int table_dim(const ModelSettings& settings, const pb::Schema& schema);

}  // namespace clickmill
