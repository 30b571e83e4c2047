#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/file.h"
#include "base/os/liveness.h"
#include "base/text/json.h"
#include "proto/control.pb.h"

namespace clickmill {

// What a job tells its user while it runs. On a terminal, progress is one line that is redrawn;
// elsewhere it is a plain line now and then.
class RunLog {
 public:
  explicit RunLog(bool terminal) : terminal_(terminal) {}
  RunLog(const RunLog&) = delete;
  RunLog& operator=(const RunLog&) = delete;
  ~RunLog() { erase(); }

  void say(std::string_view line);

  // Appends an event to metrics.jsonl. It does nothing until record_in() has set the folder.
  void record(const char* event, const Json& figures);
  void record_in(const Path& folder);

  // Starts showing the progress of a pass over the data. `share` is the fraction that is already
  // done, or nullopt if the pass's length is unknown.
  void begin_pass(std::string title, bool with_loss, std::optional<double> share);
  void advance(const pb::Progress& progress);
  void end_pass() { erase(); }

 private:
  double seconds() const { return Seconds(advanced_ - began_).count(); }
  void draw();
  void erase();

  bool terminal_;
  bool drawn_ = false;
  std::string title_;
  bool with_loss_ = false;
  bool endless_ = false;
  Path metrics_file_;
  Clock::time_point began_, advanced_, shown_, recorded_;
  uint64_t rows_ = 0;
  double first_share_ = 0;
  double share_ = 0;
  double recent_rows_ = 0;
  double recent_loss_ = 0;
};

}  // namespace clickmill
