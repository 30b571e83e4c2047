#pragma once

#include <cstdint>
#include <optional>

#include "base/settings/settings.h"

namespace clickmill {

struct TrainSettings {
  std::optional<int> epochs;
  std::optional<int> batch;
  int patience = 2;
  std::optional<bool> average;
  int64_t seed = 1;
  std::string init_from;
  bool check = true;

  void declare(Settings& settings) {
    settings
        .add("train.epochs", epochs, {1, 1e6},
             "Passes over the training files, at most: 1 without validation rows. With them, "
             "as many as make 30 million rows, and from 1 to 30.")
        .mark(kMayChangeOnResume);
    settings.add("train.batch", batch, {1, 1 << 18},
                 "Rows in a step: 1,024, or fewer for a short log. For sequences it is rounded to "
                 "whole windows.");
    settings
        .add("train.patience", patience, {1, 1e6},
             "Training stops after this many epochs in a row that do not lower the validation "
             "logloss by 0.03%.")
        .mark(kMayChangeOnResume);
    settings.add(
        "train.average", average,
        "Whether each epoch's weights are also tried in an average with the best so far: yes.");
    settings
        .add("train.seed", seed, {0, 0x1p53 - 1},
             "Sets the starting weights, dropout and row order.")
        .mark(kFixedInStudy);
    settings
        .add("train.init_from", init_from,
             "A model to start from: its columns, its table, and its tower where names and "
             "shapes agree.")
        .mark(kMayChangeOnResume | kNotInherited);
    settings
        .add(
            "train.check", check,
            "Whether to refuse a model that is worse than a constant prediction, or than the model "
            "that it started from.")
        .mark(kMayChangeOnResume | kNotInherited);
  }
};

struct CheckpointSettings {
  double minutes = 10;

  void declare(Settings& settings) {
    settings
        .add("checkpoint.minutes", minutes, {1e-3, 1e6},
             "The time between checkpoints. Each epoch ends with one too.")
        .mark(kMayChangeOnResume);
  }
};

}  // namespace clickmill
