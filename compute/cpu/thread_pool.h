#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include <absl/functional/function_ref.h>

namespace clickmill::cpu {

// The CPU back end's compute threads. They are OpenMP threads, because oneDNN uses those, and two
// pools would compete for cores.
class ThreadPool {
 public:
  using Work = absl::FunctionRef<void(int64_t part, int thread)>;

  // While it lasts, the calling thread has the OpenMP settings that oneDNN needs, and flushes
  // denormals to zero, since some CPUs take a hundred cycles for each. The thread's own settings
  // come back afterwards, as it may belong to a program that uses us as a library.
  class InUse {
   public:
    explicit InUse(const ThreadPool& pool);
    InUse(const InUse&) = delete;
    InUse& operator=(const InUse&) = delete;
    ~InUse();

   private:
    int dynamic_;
    int levels_;
    int threads_;
    unsigned float_mode_;
  };

  // `fine_parts` cuts work into smaller parts, which suits a tower that is heavy enough to keep the
  // pool's threads awake.
  explicit ThreadPool(int threads, bool fine_parts = false);

  int threads() const { return threads_; }

  // Sets the calling thread and all of the pool's, for good, to flush denormals. Training needs
  // that in oneDNN's work too, because gradients and Adam's state decay into them.
  void flush_denormals() const;

  // How many parts to cut work on `bytes` of memory into. There are more parts than threads, so
  // that a thread which loses its core to a reader or a server does not hold up the rest.
  int64_t parts_for(int64_t bytes) const;

  // Calls work(part, thread) for each part, in no fixed order. Each thread starts on the same share
  // of the parts every time, and so finds its rows in its own cache. Then it steals parts from the
  // other threads.
  void run(int64_t parts, Work work) const;

  // Calls body() while the other threads wait for work inside one OpenMP parallel region. Calls to
  // run() from `body` then need not wait for a thread that has lost its core to a reader or a
  // server, as OpenMP's own barriers would. `body` must not call oneDNN.
  void standing_by(absl::FunctionRef<void()> body) const;

 private:
  // One thread's range of parts. The owner takes from the front, and other threads steal from the
  // back.
  struct alignas(64) Share {
    std::atomic<int64_t> left;
    std::atomic<int64_t> first;
    std::atomic<int64_t> end;
  };

  struct Board {
    explicit Board(int threads) : shares(threads) {}

    std::vector<Share> shares;
    const Work* work = nullptr;  // Read only by a thread that holds a part.
    std::atomic<int> undone = 0;
    std::atomic<unsigned> news = 0;  // Changes with each run, and with `open`.
    std::atomic<bool> open = false;
  };

  void take_parts(int thread) const;

  int threads_;
  int64_t least_bytes_;  // Smaller work finishes before another thread could pick it up.
  std::unique_ptr<Board> board_;
};

// Where part `part` of `parts` starts, among `count` items.
constexpr int64_t part_start(int64_t count, int64_t part, int64_t parts) {
  return count * part / parts;
}

}  // namespace clickmill::cpu
