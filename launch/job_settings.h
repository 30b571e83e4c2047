#pragma once

#include "compute/backend.h"
#include "data/data_settings.h"
#include "inference/tower_settings.h"
#include "launch/cluster_settings.h"
#include "models/model_settings.h"
#include "ps/table_settings.h"
#include "scheduler/train/train_settings.h"

namespace clickmill {

// Every setting. The last three sections say how one job runs; the others say what a model is, and
// are saved with it.
struct JobSettings {
  DataSettings data;
  SplitSettings split;
  SequenceSettings sequence;
  ModelSettings model;
  TrainSettings train;
  TowerSettings tower;
  TableSettings table;
  CheckpointSettings checkpoint;
  ComputeSettings compute;
  ClusterSettings cluster;
  std::set<std::string> given;  // The keys that the user set, even to their defaults.

  Settings of_model() {
    Settings settings;
    data.declare(settings);
    split.declare(settings);
    sequence.declare(settings);
    model.declare(settings);
    train.declare(settings);
    tower.declare(settings);
    table.declare(settings);
    return settings;
  }

  Settings all() {
    Settings settings = of_model();
    checkpoint.declare(settings);
    compute.declare(settings);
    cluster.declare(settings);
    return settings;
  }
};

}  // namespace clickmill
