#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <thread>

#include "base/queue.h"
#include "data/batch/batch.h"
#include "data/batch/key_deduplicator.h"
#include "net/role_link.h"

namespace clickmill {

// A chunk's rows. Batches share it until they have copied theirs.
struct ParsedChunk {
  explicit ParsedChunk(const pb::ModelSignature& signature) : parser(signature) {}

  pb::Assignment assignment;
  RowParser parser;
  Rows rows;
  std::vector<uint32_t> order;  // The order in which its windows go into batches.
};

// Which windows of which chunks make up a batch.
struct BatchPlan {
  struct Window {
    const Rows* rows;
    uint32_t window;
    uint32_t slot;
  };

  bool begun = false;           // Whether some rows are in the batch already.
  std::vector<Window> windows;  // Those that are still to be copied.
  std::vector<std::shared_ptr<const ParsedChunk>> chunks;
};

// A batch, and how far into the pass it lies.
struct Work {
  explicit Work(const pb::ModelSignature& signature) : deduplicator(signature) {}

  Batch batch;
  double progress = 0;  // Of the whole pass, at about this batch.
  pb::Progress done;    // What has been done once this batch is, apart from its rows and its loss.
  int active_workers = 1;
  uint64_t chunk = 0;
  bool ends_chunk = false;
  // The chunk's KeptCells and bad rows, if this batch ends it.
  std::string kept;
  pb::BadRows bad_rows;
  BatchPlan plan;
  KeyDeduplicator deduplicator;
  std::future<void> filled;  // It is last, so that it waits while the rest still exists.
};

struct ReadOptions {
  int64_t batch_rows = 0;
  // With a seed, rows are shuffled within a chunk, and a batch may span two chunks. Without one,
  // rows keep their order, and each chunk ends a batch, even an empty one.
  std::optional<uint64_t> seed;
  // How many chunks are parsed, and batches filled, at once. The batches do not depend on it.
  int threads = 1;
  bool light_tower = false;  // Whether it takes a batch about as fast as one is read.
  size_t at_once = 1;        // How many batches the tower may have started.
  size_t ahead = 1;          // How many more may have begun.
};

// Turns the chunks of one pass into batches. One thread asks the scheduler for chunks, and decides
// which rows go in which batch. Others parse the chunks and fill the batches.
class BatchReader {
 public:
  // It borrows the link and the signature.
  BatchReader(RoleLink& scheduler, const pb::ModelSignature& signature, const ReadOptions& options);
  BatchReader(const BatchReader&) = delete;
  BatchReader& operator=(const BatchReader&) = delete;
  ~BatchReader();

  // Calls begin(work), start(work) and finish(work) for each batch, with `at_once` batches started
  // and `ahead` more begun, so that rows are pulled while the batches before them are computed.
  // begin() of batch n + at_once + ahead follows finish() of batch n whatever the timing.
  //
  // If wants_more() is false it finishes what it has begun, and returns true; it may then be called
  // again.
  template <class Begin, class Start, class Finish>
  bool pipeline(const std::function<bool()>& wants_more, const Begin& begin, const Start& start,
                const Finish& finish) {
    const size_t at_once = options_.at_once;
    size_t started = 0;
    bool ended = false;
    for (std::deque<std::unique_ptr<Work>> in_flight;; in_flight.pop_front(), --started) {
      while (in_flight.size() < at_once + options_.ahead && !ended && wants_more()) {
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
    std::shared_ptr<ParsedChunk> chunk;
    std::future<pb::BadRows> parsed;
  };

  std::unique_ptr<Work> next();
  void read(const std::stop_token& stop);
  bool may_ask_early() const;
  void parse(pb::Assignment assignment);
  bool batch_rows(const std::shared_ptr<const ParsedChunk>& parsed);
  bool emit(const pb::Assignment& assignment, double chunk_done, bool ends_chunk);
  void copy_rows(Work& work) const;

  RoleLink& scheduler_;
  const pb::ModelSignature& signature_;
  ReadOptions options_;
  size_t most_parsing_;
  bool in_stretches_ = false;
  Queue<std::unique_ptr<ParsedChunk>> spare_chunks_;  // It outlives all that hold a chunk.
  std::deque<Parsing> parsing_;                       // The oldest first.
  BatchSlots slots_;
  BatchWriter writer_;
  std::unique_ptr<Work> planned_;  // The batch that rows are going into.
  pb::Progress held_;              // For the rows of that batch.
  std::string kept_;
  pb::BadRows bad_rows_;
  Queue<std::unique_ptr<Work>> ready_;
  Queue<std::unique_ptr<Work>> spare_;  // A fixed number go round, which bounds memory.
  std::jthread thread_;
};

}  // namespace clickmill
