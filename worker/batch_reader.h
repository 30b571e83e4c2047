#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <thread>

#include "core/base/queue.h"
#include "core/data/batch.h"
#include "core/data/key_numbering.h"
#include "net/role_link.h"

namespace clickmill {

// A batch, and its place in the pass.
struct Work {
  explicit Work(const pb::Schema& schema) : numbering(schema) {}

  Batch batch;
  double progress = 0;  // Of the whole pass, at about this batch.
  pb::Progress done;    // What has been done once this batch is, apart from its rows and its loss.
  int active_workers = 1;
  uint64_t chunk = 0;
  bool ends_chunk = false;
  std::string kept;  // The chunk's KeptCells, if this batch ends it.
  KeyNumbering numbering;
  std::future<void> numbered;  // It is last, so that it waits while the rest still exists.
};

struct ReadOptions {
  int64_t batch_rows = 0;
  // With a seed, rows are shuffled within a chunk, and a batch may span two chunks. Without one,
  // rows keep their order, and each chunk ends a batch, even an empty one.
  std::optional<uint64_t> seed;
  // How many chunks are parsed, and batches numbered, at once. The batches do not depend on it.
  int threads = 1;
  bool light_tower = false;  // Whether it takes a batch about as fast as one is read.
};

// A thread that asks the scheduler for the chunks of one pass, and turns them into batches.
class BatchReader {
 public:
  // It borrows the link and the schema.
  BatchReader(RoleLink& scheduler, const pb::Schema& schema, const ReadOptions& options);
  BatchReader(const BatchReader&) = delete;
  BatchReader& operator=(const BatchReader&) = delete;
  ~BatchReader();

  // Calls begin(work), start(work) and finish(work) for each batch, with `at_once` batches started
  // and one more begun, so that rows are pulled while the batches before them are computed. begin()
  // of batch n + at_once + 1 follows finish() of batch n whatever the timing.
  //
  // If wants_more() is false it finishes what it has begun, and returns true; it may then be called
  // again.
  template <class Begin, class Start, class Finish>
  bool pipeline(size_t at_once, const std::function<bool()>& wants_more, const Begin& begin,
                const Start& start, const Finish& finish) {
    size_t started = 0;
    bool ended = false;
    for (std::deque<std::unique_ptr<Work>> in_flight;; in_flight.pop_front(), --started) {
      while (in_flight.size() <= at_once && !ended && wants_more()) {
        std::unique_ptr<Work> work = next();
        ended = !work;
        if (work) begin(*in_flight.emplace_back(std::move(work)));
      }
      if (in_flight.empty()) return !ended;
      while (started < at_once && started < in_flight.size()) start(*in_flight[started++]);
      finish(*in_flight.front());
      spare_.push(std::move(in_flight.front()));
    }
  }

 private:
  struct Parsing {
    explicit Parsing(const pb::Schema& schema) : parser(schema) {}

    pb::Deal deal;
    RowParser parser;
    Rows rows;
    std::future<pb::BadRows> parsed;
  };

  std::unique_ptr<Work> next();
  void read(const std::stop_token& stop);

  bool batch_rows(const Parsing& parsed);
  bool emit(const pb::Deal& deal, double chunk_done, bool ends_chunk);

  RoleLink& scheduler_;
  const pb::Schema& schema_;
  ReadOptions options_;
  std::deque<Parsing> parsing_;  // A ring.
  Batcher batcher_;
  std::vector<uint32_t> order_;
  pb::Progress held_;  // For the rows in the batcher.
  std::string kept_;
  Queue<std::unique_ptr<Work>> ready_;
  Queue<std::unique_ptr<Work>> spare_;  // A fixed number go round, which bounds memory.
  std::jthread thread_;
};

}  // namespace clickmill
