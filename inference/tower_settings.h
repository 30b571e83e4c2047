#pragma once

#include <cmath>
#include <optional>

#include "base/settings/settings.h"

namespace clickmill {

struct TowerSettings {
  enum class Optimizer { kAdam, kSgd };
  enum class Schedule { kLinear, kConstant, kExponential };

  Optimizer optimizer = Optimizer::kAdam;
  std::optional<double> rate;
  Schedule schedule = Schedule::kLinear;
  double final_rate = 0;
  double decay_epochs = 1;
  double l2 = 0;
  int merge_every = 3;

  void declare(Settings& settings) {
    settings.add_choice("tower.optimizer", optimizer, {"adam", "sgd"},
                        "How the tower is updated, from the batch's mean gradient.");
    settings.add("tower.rate", rate, {0, 1e30},
                 "The learning rate at the start: 0.001, or 0.05 for SGD.");
    settings.add_choice(
        "tower.schedule", schedule, {"linear", "constant", "exponential"},
        "How the rate changes. The table's embeddings follow in proportion, and its linear "
        "weights by half as much. `linear` falls to the final rate over the second half of each "
        "epoch. `exponential` is final + (rate - final) exp(-epochs done / `tower.decay_epochs`).");
    settings.add("tower.final_rate", final_rate, {0, 1e30}, "Where the schedule ends.");
    settings.add("tower.decay_epochs", decay_epochs, {1e-6, 1e6},
                 "How slowly the exponential schedule falls.");
    settings.add("tower.l2", l2, {0, 1e30}, "The L2 penalty on the tower's parameters.");

    settings.add(
        "tower.merge_every", merge_every, {1, 1e6},
        "How many batches a worker trains between merges of its tower with the others'. "
        "Merges grow rarer if they would take over a tenth of the time. Either way the "
        "interval is at most 3, or a fiftieth of the worker's batches so far if that is more.");
  }

  // The rate when `epochs` are done and `progress` of the next, from 0 to 1. With the linear
  // schedule every epoch ends at rest, so any of them can be the one that early stopping keeps.
  double rate_at(uint32_t epochs, double progress) const {
    double left = 1;
    if (schedule == Schedule::kLinear) left = std::fmin(1, 2 * (1 - progress));
    if (schedule == Schedule::kExponential) left = std::exp(-(epochs / decay_epochs));
    return std::lerp(final_rate, first_rate(), left);
  }

  double first_rate() const { return rate.value_or(optimizer == Optimizer::kAdam ? 1e-3 : 0.05); }
  // What the table's rates are multiplied by when the tower's is `now`.
  float table_scale(double now) const {
    return first_rate() > 0 ? static_cast<float>(now / first_rate()) : 1;
  }
};

}  // namespace clickmill
