#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <thread>

#include "core/base/queue.h"
#include "core/data/batch.h"
#include "core/data/key_numbering.h"
#include "proto/channel.h"
#include "proto/control.pb.h"

namespace clickmill {

// A batch, and its place in the pass.
struct Work {
  explicit Work(const pb::Schema& schema) : numbering(schema) {}

  Batch batch;
  double progress = 0;  // Of the whole pass, at about this batch.
  double share = 0;     // Of the whole pass, that this batch is.
  int active_workers = 1;
  uint64_t chunk = 0;
  bool ends_chunk = false;
  KeyNumbering numbering;
  std::future<void> numbered;  // It is last, so that it waits while the rest still exists.
};

struct ReadOptions {
  uint32_t worker = 0;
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
  // It borrows the channel and the schema.
  BatchReader(Channel& scheduler, const pb::Schema& schema, const ReadOptions& options);
  BatchReader(const BatchReader&) = delete;
  BatchReader& operator=(const BatchReader&) = delete;
  ~BatchReader();

  // Calls begin(work), start(work) and finish(work) for each batch, with `at_once` batches started
  // and one more begun, so that rows are pulled while the batches before them are computed. begin()
  // of batch n + at_once + 1 follows finish() of batch n whatever the timing.
  template <class Begin, class Start, class Finish>
  void pipeline(size_t at_once, const Begin& begin, const Start& start, const Finish& finish) {
    size_t started = 0;
    for (std::deque<std::unique_ptr<Work>> in_flight;; in_flight.pop_front(), --started) {
      while (in_flight.size() <= at_once) {
        std::unique_ptr<Work> work = next();
        if (!work) break;
        begin(*in_flight.emplace_back(std::move(work)));
      }
      if (in_flight.empty()) return;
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
    std::future<void> parsed;
  };

  std::unique_ptr<Work> next();
  std::launch policy() const {
    return options_.threads > 1 ? std::launch::async : std::launch::deferred;
  }
  void read(const std::stop_token& stop);
  void ask();
  bool batch_rows(const Parsing& parsed);
  bool emit(const pb::Deal& deal, double chunk_done, bool ends_chunk);

  Channel& scheduler_;
  ReadOptions options_;
  std::deque<Parsing> parsing_;  // A ring.
  Batcher batcher_;
  std::vector<uint32_t> order_;
  double share_held_ = 0;
  Queue<std::unique_ptr<Work>> ready_;
  Queue<std::unique_ptr<Work>> spare_;  // A fixed number go round, which bounds memory.
  std::jthread thread_;
};

}  // namespace clickmill
