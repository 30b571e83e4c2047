#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include "proto/control.pb.h"

namespace clickmill {

// What a job tells its user while it runs. On a terminal, progress is one line that is redrawn;
// elsewhere it is a plain line now and then.
class RunLog {
 public:
  using Clock = std::chrono::steady_clock;

  RunLog(std::FILE* stream, bool terminal) : stream_(stream), terminal_(terminal) {}
  RunLog(const RunLog&) = delete;
  RunLog& operator=(const RunLog&) = delete;
  ~RunLog() { erase(); }

  void say(std::string_view line);

  void begin_pass(std::string title, bool with_loss);
  void advance(const pb::Progress& progress);
  void end_pass() { erase(); }

  // Of the current or last pass.
  uint64_t rows() const { return rows_; }
  double mean_loss() const { return loss_ / static_cast<double>(rows_); }
  double seconds() const { return std::chrono::duration<double>(advanced_ - began_).count(); }

 private:
  void draw();
  void erase();

  std::FILE* stream_;
  bool terminal_;
  bool drawn_ = false;
  std::string title_;
  bool with_loss_ = false;
  Clock::time_point began_, advanced_, shown_;
  uint64_t rows_ = 0;
  double loss_ = 0;
  double share_ = 0;
  double recent_rows_ = 0;
  double recent_loss_ = 0;
};

// "4.2 s", "3 min 05 s" or "2 h 10 min".
std::string duration_text(double seconds);

}  // namespace clickmill
