#pragma once

#include "core/base/settings.h"

namespace clickmill {

struct TowerSettings {
  double rate = 1e-3;
  int merge_every = 8;

  void declare(Settings& settings) {
    settings.add("tower.rate", rate, {0, 1e30},
                 "Adam's learning rate. It falls to 0 over the second half of each epoch.");
    settings.add("tower.merge_every", merge_every, {1, 1e6},
                 "How many batches a worker trains between merges of its tower with the others'. "
                 "Merges grow rarer if they would take over a tenth of the time.");
  }

  // The rate when `progress` of the epoch, from 0 to 1, is done. Every epoch ends at rest, so any
  // of them can be the one that early stopping keeps.
  double rate_at(double progress) const {
    return progress < 0.5 ? rate : rate * 2 * (1 - progress);
  }
};

}  // namespace clickmill
