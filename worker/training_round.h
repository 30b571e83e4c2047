#pragma once

#include "net/role_link.h"
#include "worker/batch_reader.h"
#include "worker/tower_merger.h"
#include "worker/training_rows.h"

namespace clickmill {

// A worker's part in an epoch, until it has no more chunks or is asked to pause.
struct TrainingRound {
  RoleLink& link;
  BatchReader& reader;
  Tower& tower;
  TrainingRows& rows;
  TowerMerger* merger;  // Null for a lone worker.
  const TowerSettings& settings;
  const pb::WorkerSetup& setup;
  const pb::Pass& pass;

  // True if it paused. Either way, all that it trained is then on the servers.
  bool run() const;
};

}  // namespace clickmill
