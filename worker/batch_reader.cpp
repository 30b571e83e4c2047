#include "worker/batch_reader.h"

#include <numeric>

#include "core/base/error.h"
#include "core/base/random.h"

namespace clickmill {
namespace {

// Enough to keep the tower busy while the next chunk is parsed, and few enough that a worker does
// not sit on rows that another could take.
constexpr size_t kBatchesHeld = 6;

}  // namespace

BatchReader::BatchReader(Channel& scheduler, const pb::Schema& schema, const ReadOptions& options)
    : scheduler_(scheduler),
      options_(options),
      parser_(schema),
      batcher_(schema, options.batch_rows),
      ready_(kBatchesHeld),
      spare_(kBatchesHeld) {
  for (size_t i = 0; i < kBatchesHeld; ++i) spare_.push({});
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

void BatchReader::ask() {
  pb::Report request;
  request.set_chunk_for_worker(options_.worker);
  scheduler_.send(request);
}

void BatchReader::read(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  pb::Deal last;
  ask();
  while (!stop.stop_requested()) {
    const std::optional<Packet> packet = scheduler_.receive(100ms);
    if (!packet) continue;
    pb::Deal deal;
    if (!packet->parse(deal)) throw failure("the scheduler sent a malformed chunk");
    if (!deal.has_chunk()) {
      if (batcher_.size() > 0) emit(last, 1, true);
      return;
    }
    // Asking early hides the wait, but near the end it would leave the last chunks unevenly shared.
    const bool early = deal.chunk().progress_end() < 0.9;
    if (early) ask();
    if (!read_chunk(deal)) return;
    if (!early) ask();
    last = std::move(deal);
  }
}

bool BatchReader::read_chunk(const pb::Deal& deal) {
  const pb::Chunk& chunk = deal.chunk();
  parser_.parse(chunk, rows_);
  order_.resize(rows_.windows());
  std::iota(order_.begin(), order_.end(), 0);
  if (options_.seed) Random(hash_of(*options_.seed, chunk.id())).shuffle(order_);

  const auto windows = static_cast<double>(order_.size());
  const double share = (chunk.progress_end() - chunk.progress_begin()) / windows;
  for (size_t i = 0; i < order_.size(); ++i) {
    while (!batcher_.add(rows_, order_[i])) {
      if (!emit(deal, static_cast<double>(i) / windows, false)) return false;
    }
    share_held_ += share;
  }
  return options_.seed || emit(deal, 1, true);
}

bool BatchReader::emit(const pb::Deal& deal, double chunk_done, bool ends_chunk) {
  std::optional<Work> work = spare_.pop();
  if (!work) return false;
  batcher_.finish(work->batch);
  const pb::Chunk& chunk = deal.chunk();
  work->share = std::exchange(share_held_, 0);
  work->progress =
      std::lerp(chunk.progress_begin(), chunk.progress_end(), chunk_done) - work->share / 2;
  work->active_workers = static_cast<int>(deal.active_workers());
  work->chunk = chunk.id();
  work->ends_chunk = ends_chunk;
  return ready_.push(std::move(*work));
}

}  // namespace clickmill
