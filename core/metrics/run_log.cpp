#include "core/metrics/run_log.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <sys/ioctl.h>

#include "core/base/text.h"

namespace clickmill {

using namespace std::chrono_literals;

std::string duration_text(double seconds) {
  if (seconds < 60) return fmt::format("{:.1f} s", seconds);
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

void RunLog::say(std::string_view line) {
  erase();
  fmt::print(stream_, "{}\n", printable(line));
}

void RunLog::begin_pass(std::string title, bool with_loss) {
  title_ = std::move(title);
  with_loss_ = with_loss;
  began_ = advanced_ = shown_ = Clock::now();
  rows_ = 0;
  loss_ = share_ = recent_rows_ = recent_loss_ = 0;
}

void RunLog::advance(const pb::Progress& progress) {
  constexpr double kRememberedRows = 50'000;
  const auto rows = static_cast<double>(progress.rows());
  const double kept = std::exp(-rows / kRememberedRows);
  recent_rows_ = kept * recent_rows_ + rows;
  recent_loss_ = kept * recent_loss_ + progress.loss();
  rows_ += progress.rows();
  loss_ += progress.loss();
  share_ = std::min(1.0, share_ + progress.share());
  advanced_ = Clock::now();
  if (share_ == 0 || advanced_ - shown_ < (terminal_ ? 200ms : 10s)) return;
  shown_ = advanced_;
  draw();
}

void RunLog::draw() {
  const std::string figures =
      fmt::format("{:3.0f}%  {} rows/s{}  {} left", 100 * share_,
                  with_commas(std::llround(static_cast<double>(rows_) / seconds())),
                  with_loss_ ? fmt::format("  loss {:.4f}", recent_loss_ / recent_rows_) : "",
                  duration_text(seconds() * (1 - share_) / share_));
  if (!terminal_) return say(title_ + " " + figures);

  // A line that wrapped could not be redrawn.
  winsize window{};
  ::ioctl(::fileno(stream_), TIOCGWINSZ, &window);
  const size_t columns = window.ws_col > 0 ? window.ws_col : 80;
  const size_t room = columns - std::min(columns, title_.size() + 56);
  std::string bar(std::min<size_t>(room, 30), '-');
  std::fill_n(bar.begin(), std::lround(share_ * static_cast<double>(bar.size())), '#');
  fmt::print(stream_, "\r{}\x1b[K",
             fmt::format("{} [{}] {}", title_, bar, figures).substr(0, columns - 1));
  drawn_ = true;
}

void RunLog::erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stream_);
}

}  // namespace clickmill
