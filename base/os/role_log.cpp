#include "base/os/role_log.h"

#include <csignal>
#include <deque>
#include <fstream>
#include <mutex>

#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>
#include <glog/logging.h>
#include <unistd.h>

#include "base/text/text.h"

namespace clickmill {
namespace {

// glog is global to the process, so this sink is too.
struct FileSink : google::LogSink {
  void send(google::LogSeverity severity, const char* /*path*/, const char* /*file*/, int /*line*/,
            const google::LogMessageTime& time, const char* message, size_t length) override {
    constexpr size_t kMostHeld = 1 << 16;
    const std::lock_guard lock(mutex);
    held += fmt::format("{:%F %T} {} {}\n", time.tm(), *google::GetLogSeverityName(severity),
                        printable({message, length}));
    if (append_to_log(file, held) || held.size() > kMostHeld) held.clear();
  }

  std::mutex mutex;
  Path file;
  std::string held;
};

FileSink& sink() {
  static auto* const only = new FileSink;
  return *only;
}

}  // namespace

void start_role_log() {
  google::InitGoogleLogging("clickmill");
  for (int severity = 0; severity < google::NUM_SEVERITIES; ++severity)
    google::SetLogDestination(static_cast<google::LogSeverity>(severity), "");
  google::AddLogSink(&sink());
  struct sigaction terminate {};  // glog would take SIGTERM for a crash.
  sigaction(SIGTERM, nullptr, &terminate);
  google::InstallFailureSignalHandler();
  sigaction(SIGTERM, &terminate, nullptr);
  google::InstallFailureWriter([](const char* text, size_t size) {
    if (!append_to_log(sink().file, {text, size})) append_to_log("/dev/stderr", {text, size});
  });
}

void keep_role_log_in(const Path& file) {
  const std::lock_guard lock(sink().mutex);
  sink().file = file;
}

bool append_to_log(const Path& file, std::string_view text) {
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor < 0) return false;
  const bool written = ::write(descriptor, text.data(), text.size()) == std::ssize(text);
  ::close(descriptor);
  return written;
}

std::string last_lines_of(const Path& file) {
  constexpr size_t kLines = 30;
  std::deque<std::string> lines;
  std::ifstream text(file);
  for (std::string line; std::getline(text, line);) {
    lines.push_back("  " + printable(line) + "\n");
    if (lines.size() > kLines) lines.pop_front();
  }
  return fmt::to_string(fmt::join(lines, ""));
}

}  // namespace clickmill
