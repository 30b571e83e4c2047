#pragma once

#include <cstdint>

#include <omp.h>

namespace clickmill::cpu {

// The compute threads. They are OpenMP's, because oneDNN's are, and two pools would fight.
class Team {
 public:
  // Also sets the calling thread and the team to flush denormals to zero: Adam's state decays into
  // them, and some CPUs take a hundred cycles for each.
  explicit Team(int threads);

  int threads() const { return threads_; }

  // How many parts to cut work on `bytes` of memory into. There are more parts than threads, so
  // that a thread which loses its core to a reader or a server does not hold up the rest.
  int64_t parts_for(int64_t bytes) const;

  // Calls work(part, thread) for each part, in no fixed order.
  template <class Work>
  void run(int64_t parts, const Work& work) const {
    if (parts == 1) return work(0, 0);
#pragma omp parallel for schedule(dynamic) num_threads(threads_)
    for (int64_t part = 0; part < parts; ++part) work(part, omp_get_thread_num());
  }

 private:
  int threads_;
};

// Where part `part` of `parts` starts, among `count` items.
constexpr int64_t part_start(int64_t count, int64_t part, int64_t parts) {
  return count * part / parts;
}

}  // namespace clickmill::cpu
