#pragma once

#include <string>
#include <vector>

#include "core/base/file.h"
#include "core/data/chunk_planner.h"
#include "core/metrics/run_log.h"
#include "scheduler/dealer.h"
#include "scheduler/log.h"

namespace clickmill {

// What the scheduler can have the whole cluster do. Each call returns when all have finished.
class Cluster {
 public:
  // It borrows all three.
  Cluster(Members& members, const pb::Job& job, RunLog& log)
      : members_(members), job_(job), log_(log) {}

  // `setup` lacks only what depends on the members. Returns what a worker says of its tower.
  pb::Done set_up(pb::WorkerSetup setup);

  void train(const Log& log, uint32_t epoch, bool count_sightings, const std::string& title);
  pb::Scores evaluate(const Log& log, const std::string& title);
  // Writes one probability a line, in the order of the rows.
  void predict(const Log& log, File& out);

  // Writes a draft, and returns a manifest with only that filled in.
  pb::Manifest save();
  void load(const pb::Manifest& manifest);
  // Returns a worker's answer, which says how much of the tower fitted.
  pb::Done start_from(const Path& folder, const pb::Manifest& manifest);

  int workers() const { return members_.count(pb::Hello::WORKER); }
  int useful_workers(const Log& log) const { return slow_start(log, 0).useful_workers; }

 private:
  SlowStart slow_start(const Log& log, uint32_t epoch) const;
  int64_t chunk_rows(const Log& log, int64_t batch) const;
  ChunkSource scoring_chunks(const Log& log) const;
  std::vector<pb::Done> run_pass(const pb::Pass& pass, Dealer& dealer,
                                 const Members::Listener& listener = nullptr);
  void predict_in_order(const Log& log, File& out);
  void predict_and_sort(const Log& log, File& out);
  pb::Done load_from(const Path& folder, const pb::Manifest& manifest, bool as_start);

  Members& members_;
  const pb::Job& job_;
  RunLog& log_;
  int64_t batch_ = 1;
  int64_t scoring_rows_ = 1;
  uint32_t dim_ = 0;
  uint64_t seed_ = 0;
};

}  // namespace clickmill
