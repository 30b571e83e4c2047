#include "worker/batch_reader.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"

namespace clickmill {
namespace {

// Enough to keep the tower busy while the next chunk is parsed, and few enough that a worker does
// not sit on rows that another could take.
size_t batches_held(const ReadOptions& options) {
  return (options.light_tower ? 11 : 4) + options.at_once + options.ahead + options.threads;
}

std::launch policy_for(size_t threads) {
  return threads > 1 ? std::launch::async : std::launch::deferred;
}

bool has_slices(const pb::Chunk& chunk) {
  return std::ranges::any_of(
      chunk.layouts(), [](const pb::Layout& file) { return file.parquet() && !file.streamed(); });
}

bool has_stretches(const pb::Chunk& chunk) {
  return std::ranges::any_of(chunk.layouts(),
                             [](const pb::Layout& file) { return file.stretch_bytes() > 0; });
}

}  // namespace

BatchReader::BatchReader(RoleLink& scheduler, const pb::ModelSignature& signature,
                         const ReadOptions& options)
    : scheduler_(scheduler),
      signature_(signature),
      options_(options),
      most_parsing_(options.threads),
      slots_(signature, options.batch_rows),
      writer_(signature, options.batch_rows),
      ready_(batches_held(options)),
      spare_(batches_held(options)) {
  for (size_t i = 0; i < batches_held(options); ++i) spare_.push(std::make_unique<Work>(signature));
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      read(stop);
      ready_.close();
    } catch (...) {
      ready_.close(std::current_exception());
    }
  });
}

BatchReader::~BatchReader() { spare_.close(); }

std::unique_ptr<Work> BatchReader::next() {
  std::unique_ptr<Work> work = ready_.pop().value_or(nullptr);
  if (work) work->filled.get();
  return work;
}

// Asking before the chunks in hand are used up hides the wait, and lets several be parsed at once.
// But a worker must leave the others their share, above all near the end.
bool BatchReader::may_ask_early() const {
  constexpr double kLeftForEachHeld = 16;
  // Other workers need the restart point after a stretch, so none may lie unread.
  if (in_stretches_ && parsing_.size() >= most_parsing_) return false;
  const pb::Assignment& last = parsing_.back().chunk->assignment;
  const double progress = last.chunk().progress_end();
  const double held =
      static_cast<double>(parsing_.size()) * (progress - last.chunk().progress_begin());
  return (parsing_.size() == 1 && progress < 0.9) ||
         kLeftForEachHeld * held * (last.workers() - 1) <= 1 - progress;
}

void BatchReader::read(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  bool asked = false;
  bool ended = false;
  pb::Assignment last;
  planned_ = spare_.pop().value_or(nullptr);
  while (planned_ && !stop.stop_requested() && !(ended && parsing_.empty())) {
    if (!ended && !asked && (parsing_.empty() || may_ask_early())) {
      pb::Report request;
      request.set_wants_chunk(true);
      scheduler_.report(request);
      asked = true;
    }
    // Waiting for the oldest chunk would leave the other threads with nothing to parse.
    const bool room = asked && parsing_.size() < most_parsing_;
    const bool waits = parsing_.empty() || (room && parsing_.front().parsed.wait_for(0s) ==
                                                        std::future_status::timeout);
    // A stretch that came just after this would lie unread while the oldest chunk is batched.
    const auto patience = waits ? 1ms : in_stretches_ ? 20ms : 0ms;
    if (auto assignment = room ? scheduler_.next_assignment(patience) : std::nullopt) {
      asked = false;
      ended = !assignment->has_chunk();
      if (!ended) parse(std::move(*assignment));
    } else if (!waits) {
      Parsing oldest = std::move(parsing_.front());
      parsing_.pop_front();
      pb::Report skipped;
      *skipped.mutable_bad_rows() = bad_rows_ = oldest.parsed.get();
      if (skipped.bad_rows().has_first()) scheduler_.report(std::move(skipped));
      if (!batch_rows(oldest.chunk)) return;
      last.Swap(&oldest.chunk->assignment);
    }
  }
  if (planned_ && (planned_->plan.begun || !planned_->plan.windows.empty())) emit(last, 1, true);
}

void BatchReader::parse(pb::Assignment assignment) {
  in_stretches_ = has_stretches(assignment.chunk());
  // Such chunks are so long that the tower would run dry while one was parsed.
  if (in_stretches_ || has_slices(assignment.chunk()))
    most_parsing_ = std::max<size_t>(most_parsing_, 2);
  std::unique_ptr<ParsedChunk> spare =
      spare_chunks_.pop(std::chrono::milliseconds(0)).value_or(nullptr);
  const std::shared_ptr<ParsedChunk> chunk(
      spare ? spare.release() : new ParsedChunk(signature_),
      [this](ParsedChunk* used) { spare_chunks_.push(std::unique_ptr<ParsedChunk>(used)); });
  chunk->assignment = std::move(assignment);
  const auto parse_and_order = [&own = *chunk, seed = options_.seed] {
    pb::BadRows bad = own.parser.parse(own.assignment.chunk(), own.rows);
    own.order.resize(own.rows.windows());
    std::iota(own.order.begin(), own.order.end(), 0);
    if (seed) Random(hash_of(*seed, own.assignment.chunk().id())).shuffle(own.order);
    return bad;
  };
  parsing_.push_back({chunk, std::async(policy_for(most_parsing_), parse_and_order)});
}

bool BatchReader::batch_rows(const std::shared_ptr<const ParsedChunk>& parsed) {
  const auto& [assignment, parser, rows, order] = *parsed;
  const pb::Chunk& chunk = assignment.chunk();
  const size_t count = order.size();
  const auto windows = static_cast<double>(count);
  const double share = (chunk.progress_end() - chunk.progress_begin()) / windows;
  const auto mark = [&](size_t done) {
    pb::ChunkMark& own = *held_.add_marks();
    own.set_chunk(chunk.id());
    own.set_windows(done);
    own.set_finished(done == count);
  };
  for (size_t i = chunk.windows_done(); i < count; ++i) {
    const int64_t size = rows.window_size(order[i]);
    std::optional<int64_t> slot = slots_.take(size);
    if (!slot) {
      mark(i);
      if (!emit(assignment, static_cast<double>(i) / windows, false)) return false;
      slot = slots_.take(size);
    }
    BatchPlan& plan = planned_->plan;
    if (plan.chunks.empty() || plan.chunks.back() != parsed) plan.chunks.push_back(parsed);
    plan.windows.push_back({&rows, order[i], static_cast<uint32_t>(*slot)});
    held_.set_share(held_.share() + share);
    if (chunk.again()) held_.set_rows_again(held_.rows_again() + size);
  }
  mark(count);
  kept_ = rows.kept;
  // Then the next chunk is parsed into the same memory, which is still in the CPU's cache.
  if (options_.threads == 1 && !planned_->plan.windows.empty()) copy_rows(*planned_);
  return options_.seed || emit(assignment, 1, true);
}

bool BatchReader::emit(const pb::Assignment& assignment, double chunk_done, bool ends_chunk) {
  std::unique_ptr<Work> work = std::move(planned_);
  slots_.clear();
  work->filled = std::async(policy_for(options_.threads), [this, &own = *work] {
    copy_rows(own);
    own.plan.begun = false;
    own.deduplicator.deduplicate(own.batch);
  });
  if (options_.threads == 1) work->filled.wait();  // Here, and not on the tower's thread.
  const pb::Chunk& chunk = assignment.chunk();
  work->done = std::exchange(held_, {});
  work->progress =
      std::lerp(chunk.progress_begin(), chunk.progress_end(), chunk_done) - work->done.share() / 2;
  work->active_workers = static_cast<int>(assignment.active_workers());
  work->chunk = chunk.id();
  work->ends_chunk = ends_chunk;
  work->kept = std::exchange(kept_, {});
  if (ends_chunk) work->bad_rows = std::exchange(bad_rows_, {});
  if (ready_.push(std::move(work))) planned_ = spare_.pop().value_or(nullptr);
  return planned_ != nullptr;
}

void BatchReader::copy_rows(Work& work) const {
  constexpr size_t kAhead = 8;
  std::vector<BatchPlan::Window>& windows = work.plan.windows;
  if (!std::exchange(work.plan.begun, true)) writer_.clear(work.batch);
  for (size_t i = 0; i < windows.size(); ++i) {
    if (i + kAhead < windows.size()) windows[i + kAhead].rows->prefetch(windows[i + kAhead].window);
    writer_.write(*windows[i].rows, windows[i].window, windows[i].slot, work.batch);
  }
  windows.clear();
  work.plan.chunks.clear();
}

}  // namespace clickmill
