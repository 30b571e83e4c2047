#include "metrics/run_log.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <glog/logging.h>
#include <sys/ioctl.h>

#include "base/os/role_log.h"
#include "base/text/text.h"

namespace clickmill {

using namespace std::chrono_literals;

void RunLog::say(std::string_view line) {
  erase();
  tell_user(fmt::format("{}\n", printable(line)));
  LOG(INFO) << line;
}

void RunLog::record_in(const Path& folder) {
  std::error_code ignored;
  std::filesystem::create_directory(folder, ignored);
  metrics_file_ = folder / "metrics.jsonl";
}

void RunLog::record(const char* event, const Json& figures) {
  Json line = {{"time", Seconds(std::chrono::system_clock::now().time_since_epoch()).count()},
               {"event", event}};
  line.update(figures);
  append_to_log(metrics_file_, json_text(line) + "\n");
}

void RunLog::begin_pass(std::string title, bool with_loss, std::optional<double> share) {
  title_ = std::move(title);
  with_loss_ = with_loss;
  began_ = advanced_ = shown_ = recorded_ = Clock::now();
  rows_ = 0;
  endless_ = !share;
  share_ = first_share_ = share.value_or(0);
  recent_rows_ = recent_loss_ = 0;
}

void RunLog::advance(const pb::Progress& progress) {
  constexpr double kRememberedRows = 50'000;
  const auto rows = static_cast<double>(progress.rows());
  const double kept = std::exp(-rows / kRememberedRows);
  recent_rows_ = kept * recent_rows_ + rows;
  recent_loss_ = kept * recent_loss_ + progress.loss();
  rows_ += progress.rows();

  share_ = std::min(1.0, share_ + progress.share());
  advanced_ = Clock::now();
  if (with_loss_ && advanced_ - recorded_ >= 1s) {
    recorded_ = advanced_;
    record("progress", {{"pass", title_},
                        {"share", share_},
                        {"loss", recent_loss_ / recent_rows_},
                        {"rows_per_second", static_cast<double>(rows_) / seconds()}});
  }
  if (share_ == first_share_ || advanced_ - shown_ < (terminal_ ? 200ms : 10s)) return;
  shown_ = advanced_;
  draw();
}

void RunLog::draw() {
  const std::string pace =
      fmt::format("{} rows/s{}", with_commas(std::llround(static_cast<double>(rows_) / seconds())),
                  with_loss_ ? fmt::format("  loss {:.4f}", recent_loss_ / recent_rows_) : "");
  const std::string figures =
      endless_ ? fmt::format("{}  {}", count_of(rows_, "row"), pace)
               : fmt::format("{:3.0f}%  {}  {} left", 100 * share_, pace,
                             duration_text(seconds() * (1 - share_) / (share_ - first_share_)));
  if (!terminal_) return say(title_ + " " + figures);

  // A line that wrapped could not be redrawn.
  winsize window{};
  ::ioctl(::fileno(stderr), TIOCGWINSZ, &window);
  const size_t columns = window.ws_col > 0 ? window.ws_col : 80;
  const size_t room = columns - std::min(columns, title_.size() + 56);
  std::string bar(std::min<size_t>(room, endless_ ? 1 : 30), '-');
  std::fill_n(bar.begin(), std::lround(share_ * static_cast<double>(bar.size())), '#');
  tell_user(fmt::format("\r{}\x1b[K",
                        fmt::format("{} [{}] {}", title_, bar, figures).substr(0, columns - 1)));
  drawn_ = true;
}

void RunLog::erase() {
  if (std::exchange(drawn_, false)) tell_user("\r\x1b[K");
}

}  // namespace clickmill
