#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include <absl/functional/function_ref.h>

namespace clickmill::cpu {

// The compute threads. They are OpenMP's, because oneDNN's are, and two pools would fight.
class ThreadPool {
 public:
  using Work = absl::FunctionRef<void(int64_t part, int thread)>;

  // Also sets the calling thread and the team to flush denormals to zero: Adam's state decays into
  // them, and some CPUs take a hundred cycles for each. `fine_parts` suits a tower that keeps the
  // team awake.
  explicit ThreadPool(int threads, bool fine_parts = false);

  int threads() const { return threads_; }

  // How many parts to cut work on `bytes` of memory into. There are more parts than threads, so
  // that a thread which loses its core to a reader or a server does not hold up the rest.
  int64_t parts_for(int64_t bytes) const;

  // Calls work(part, thread) for each part, in no fixed order. Each thread starts on the same share
  // of them every time, and so finds its rows in its own cache. Then it helps the others.
  void run(int64_t parts, Work work) const;

  // Calls body() with the others standing by. Its runs then need not wait for a thread that a
  // reader or a server has taken the core from, as OpenMP's own barriers would. It may not call
  // oneDNN.
  void standing_by(absl::FunctionRef<void()> body) const;

 private:
  // Its owner takes parts from the front, and the others from the back.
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
  int64_t least_bytes_;  // Less is done sooner than another thread can take it.
  std::unique_ptr<Board> board_;
};

// Where part `part` of `parts` starts, among `count` items.
constexpr int64_t part_start(int64_t count, int64_t part, int64_t parts) {
  return count * part / parts;
}

}  // namespace clickmill::cpu
