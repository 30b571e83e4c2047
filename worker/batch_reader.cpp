#include "worker/batch_reader.h"

#include <algorithm>
#include <numeric>

#include "core/base/random.h"

namespace clickmill {
namespace {

// Enough to keep the tower busy while the next chunk is parsed, and few enough that a worker does
// not sit on rows that another could take.
size_t batches_held(const ReadOptions& options) {
  return (options.light_tower ? 12 : 5) + options.threads;
}

std::launch policy_for(size_t threads) {
  return threads > 1 ? std::launch::async : std::launch::deferred;
}

bool has_slices(const pb::Chunk& chunk) {
  return std::ranges::any_of(
      chunk.layouts(), [](const pb::Layout& file) { return file.parquet() && !file.streamed(); });
}

}  // namespace

BatchReader::BatchReader(RoleLink& scheduler, const pb::Schema& schema, const ReadOptions& options)
    : scheduler_(scheduler),
      schema_(schema),
      options_(options),
      batcher_(schema, options.batch_rows),
      ready_(batches_held(options)),
      spare_(batches_held(options)) {
  for (int i = 0; i < options.threads; ++i) parsing_.emplace_back(schema);
  for (size_t i = 0; i < batches_held(options); ++i) spare_.push(std::make_unique<Work>(schema));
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
  if (work) work->numbered.get();
  return work;
}

void BatchReader::read(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  size_t dealt = 0;
  size_t batched = 0;
  bool asked = false;
  bool ended = false;
  const auto chunk = [&](size_t number) -> Parsing& { return parsing_[number % parsing_.size()]; };
  while (!stop.stop_requested() && !(ended && batched == dealt)) {
    // Asking early hides the wait, but near the end it would leave the last chunks unevenly shared.
    const bool idle = batched == dealt;
    if (!ended && !asked && (idle || chunk(dealt - 1).deal.chunk().progress_end() < 0.9)) {
      pb::Report request;
      request.set_wants_chunk(true);
      scheduler_.report(request);
      asked = true;
    }
    const bool room = asked && dealt < batched + parsing_.size();
    if (auto deal = room ? scheduler_.next_deal(idle ? 10ms : 0ms) : std::nullopt) {
      asked = false;
      ended = !deal->has_chunk();
      if (ended) continue;
      // A slice of Parquet is so long that the tower would run dry while it was parsed.
      if (dealt == 0 && parsing_.size() == 1 && has_slices(deal->chunk()))
        parsing_.emplace_back(schema_);
      Parsing& own = chunk(dealt++);
      own.deal = std::move(*deal);
      own.parsed = std::async(policy_for(parsing_.size()),
                              [&own] { return own.parser.parse(own.deal.chunk(), own.rows); });
    } else if (!idle) {
      pb::Report skipped;
      *skipped.mutable_bad_rows() = chunk(batched).parsed.get();
      if (skipped.bad_rows().has_first()) scheduler_.report(std::move(skipped));
      if (!batch_rows(chunk(batched++))) return;
    }
  }
  if (batcher_.size() > 0) emit(chunk(dealt - 1).deal, 1, true);
}

bool BatchReader::batch_rows(const Parsing& parsed) {
  const pb::Deal& deal = parsed.deal;
  const pb::Chunk& chunk = deal.chunk();
  order_.resize(parsed.rows.windows());
  std::iota(order_.begin(), order_.end(), 0);
  if (options_.seed) Random(hash_of(*options_.seed, chunk.id())).shuffle(order_);

  const auto windows = static_cast<double>(order_.size());
  const double share = (chunk.progress_end() - chunk.progress_begin()) / windows;
  const auto mark = [&](size_t done) {
    pb::ChunkMark& own = *held_.add_marks();
    own.set_chunk(chunk.id());
    own.set_windows(done);
    own.set_finished(done == order_.size());
  };
  for (size_t i = chunk.windows_done(); i < order_.size(); ++i) {
    if (i + 8 < order_.size()) parsed.rows.prefetch(order_[i + 8]);
    while (!batcher_.add(parsed.rows, order_[i])) {
      mark(i);
      if (!emit(deal, static_cast<double>(i) / windows, false)) return false;
    }
    held_.set_share(held_.share() + share);
    if (chunk.again())
      held_.set_rows_again(held_.rows_again() + parsed.rows.window_start(order_[i] + 1) -
                           parsed.rows.window_start(order_[i]));
  }
  mark(order_.size());
  kept_ = parsed.rows.kept;
  return options_.seed || emit(deal, 1, true);
}

bool BatchReader::emit(const pb::Deal& deal, double chunk_done, bool ends_chunk) {
  std::unique_ptr<Work> work = spare_.pop().value_or(nullptr);
  if (!work) return false;
  batcher_.hand_over(work->batch);
  work->numbered =
      std::async(policy_for(options_.threads), [&own = *work] { own.numbering.number(own.batch); });
  if (options_.threads == 1) work->numbered.wait();  // Here, and not on the tower's thread.
  const pb::Chunk& chunk = deal.chunk();
  work->done = std::exchange(held_, {});
  work->progress =
      std::lerp(chunk.progress_begin(), chunk.progress_end(), chunk_done) - work->done.share() / 2;
  work->active_workers = static_cast<int>(deal.active_workers());
  work->chunk = chunk.id();
  work->ends_chunk = ends_chunk;
  work->kept = std::exchange(kept_, {});
  return ready_.push(std::move(work));
}

}  // namespace clickmill
