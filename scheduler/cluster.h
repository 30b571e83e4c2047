#pragma once

#include <string>
#include <vector>

#include "core/base/file.h"
#include "core/data/chunk_planner.h"
#include "core/metrics/run_log.h"
#include "scheduler/dealer.h"

namespace clickmill {

// Files that are bound to a schema, with what is known of their size.
struct Log {
  std::vector<pb::Layout> files;
  double rows = 0;
  double bytes_per_row = 256;
};

// What the scheduler can have the whole cluster do. Each call returns when all have finished.
class Cluster {
 public:
  // It borrows all three.
  Cluster(Members& members, const pb::Job& job, RunLog& log)
      : members_(members), job_(job), log_(log) {}

  // `setup` lacks only what depends on the members.
  void set_up(pb::WorkerSetup setup, uint32_t dim);

  void train(const Log& log, uint32_t epoch, const std::string& title);
  pb::Scores evaluate(const Log& log, const std::string& title);
  // Writes one probability a line, in the order of the rows.
  void predict(const Log& log, File& out);

  // Writes a draft, and returns a manifest with only that filled in.
  pb::Manifest save();
  void load(const pb::Manifest& manifest);

  int workers() const { return members_.count(pb::Hello::WORKER); }
  int useful_workers(const Log& log) const { return slow_start(log, 0).useful_workers; }

 private:
  SlowStart slow_start(const Log& log, uint32_t epoch) const;
  ChunkOptions chunks_of(const Log& log, int64_t batch) const;
  std::vector<pb::Done> run_pass(pb::Job::Task task, uint32_t epoch, Dealer& dealer,
                                 const Members::Listener& listener = nullptr);

  Members& members_;
  const pb::Job& job_;
  RunLog& log_;
  int64_t batch_ = 1;
  uint64_t seed_ = 0;
};

}  // namespace clickmill
