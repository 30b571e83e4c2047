#include "compute/cpu/thread_pool.h"

#include <algorithm>
#include <chrono>

#include <omp.h>

#include "compute/shape.h"

namespace clickmill::cpu {
namespace {

// Sets this thread to flush denormals to zero, and returns its floating-point mode from before.
unsigned flush_own_denormals() {
#if defined(__x86_64__)
  constexpr unsigned kFlushResultsAndInputs = 0x8040;
  const unsigned mode = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(mode | kFlushResultsAndInputs);
  return mode;
#else
  return 0;
#endif
}

void restore_float_mode([[maybe_unused]] unsigned mode) {
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(mode);
#endif
}

// Spins for about as long as a sleeping thread takes to wake, and then sleeps.
template <class T>
void wait_for_change(const std::atomic<T>& value, T old) {
  using namespace std::chrono_literals;
  const auto until = std::chrono::steady_clock::now() + 50us;
  while (value == old) {
    if (std::chrono::steady_clock::now() > until) value.wait(old);
  }
}

}  // namespace

// oneDNN cuts a product up for the threads that were asked for. If the environment let OpenMP give
// it fewer, the other parts would be left undone.
ThreadPool::InUse::InUse(const ThreadPool& pool)
    : dynamic_(omp_get_dynamic()),
      levels_(omp_get_max_active_levels()),
      threads_(omp_get_max_threads()),
      float_mode_(flush_own_denormals()) {
  omp_set_dynamic(0);
  omp_set_max_active_levels(1);
  omp_set_num_threads(pool.threads());
}

ThreadPool::InUse::~InUse() {
  omp_set_dynamic(dynamic_);
  omp_set_max_active_levels(levels_);
  omp_set_num_threads(threads_);
  restore_float_mode(float_mode_);
}

ThreadPool::ThreadPool(int threads, bool fine_parts)
    : threads_(std::min(threads, omp_get_thread_limit())),
      least_bytes_(fine_parts ? 128 << 10 : 512 << 10),
      board_(std::make_unique<Board>(threads_)) {}

void ThreadPool::flush_denormals() const {
  flush_own_denormals();
  const InUse in_use(*this);
#pragma omp parallel
  flush_own_denormals();
}

int64_t ThreadPool::parts_for(int64_t bytes) const {
  constexpr int64_t kPartsPerThread = 4;
  if (threads_ == 1 || bytes < 2 * least_bytes_) return 1;
  return std::min(kPartsPerThread * threads_, round_up(bytes / least_bytes_, 2));
}

void ThreadPool::run(int64_t parts, Work work) const {
  Board& board = *board_;
  if (parts == 1) return work(0, 0);
  if (!board.open) return standing_by([&] { run(parts, work); });
  board.work = &work;
  board.undone = static_cast<int>(parts);
  for (int thread = 0; thread < threads_; ++thread) {
    Share& share = board.shares[thread];
    share.first = part_start(parts, thread, threads_);
    share.end = part_start(parts, thread + 1, threads_);
    share.left = share.end - share.first;
  }
  ++board.news;
  board.news.notify_all();
  take_parts(0);
  for (int undone = board.undone; undone > 0; undone = board.undone)
    wait_for_change(board.undone, undone);
}

void ThreadPool::take_parts(int thread) const {
  Board& board = *board_;
  for (int turn = 0; turn < threads_; ++turn) {
    Share& share = board.shares[(thread + turn) % threads_];
    while (share.left > 0 && share.left-- > 0) {
      (*board.work)(turn == 0 ? share.first++ : --share.end, thread);
      if (--board.undone == 0) board.undone.notify_one();
    }
  }
}

void ThreadPool::standing_by(absl::FunctionRef<void()> body) const {
  Board& board = *board_;
  const InUse in_use(*this);
  board.open = true;
#pragma omp parallel num_threads(threads_)
  if (omp_get_thread_num() == 0) {
    body();
    board.open = false;
    ++board.news;
    board.news.notify_all();
  } else {
    const unsigned mode = flush_own_denormals();
    for (unsigned seen = board.news; board.open; seen = board.news) {
      take_parts(omp_get_thread_num());
      wait_for_change(board.news, seen);
    }
    restore_float_mode(mode);
  }
}

}  // namespace clickmill::cpu
