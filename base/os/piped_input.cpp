#include "base/os/piped_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

namespace clickmill {
namespace {

constexpr std::string_view kWhole = ".clickmill-pipe";
constexpr std::string_view kStart = ".clickmill-pipe-start";
constexpr int kGlanceMilliseconds = 20;
constexpr size_t kPieceBytes = 1 << 16;

Path rest_of(const Path& kept) { return kept.parent_path() / "rest"; }

bool is_ready(const File& file, int16_t event) {
  pollfd wanted{file.descriptor(), event, 0};
  return ::poll(&wanted, 1, kGlanceMilliseconds) > 0;
}

File open_pipe(const Path& pipe) {
  if (pipe != kStandardInput)
    return {::open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), pipe};
  if (::isatty(STDIN_FILENO) == 1) throw bad_input("standard input is a terminal; pipe a log in");
  return {::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input"};
}

// Copies `from` into `fifo`. It never blocks for long, so that a job can end while the input is
// silent or the FIFO is full.
void pass_on(File& from, const Path& fifo, const std::stop_token& stop) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  int descriptor = -1;
  while ((descriptor = ::open(fifo.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)) < 0) {
    if (stop.stop_requested()) return;
    ::poll(nullptr, 0, kGlanceMilliseconds);  // Nothing tells a writer that a reader has come.
  }
  const File to(descriptor, fifo);
  std::string piece(kPieceBytes, '\0');
  for (std::string_view unsent; !stop.stop_requested();) {
    if (unsent.empty() && is_ready(from, POLLIN)) {
      unsent = {piece.data(), from.read_next(piece)};
      if (unsent.empty()) return;
    }
    if (unsent.empty() || !is_ready(to, POLLOUT)) continue;
    const ssize_t count = ::write(descriptor, unsent.data(), unsent.size());
    if (count < 0 && errno == EPIPE) return;  // The reader needs no more.
    if (count > 0) unsent.remove_prefix(count);
  }
}

}  // namespace

PipedInput::PipedInput(const Path& pipe, const std::function<void()>& while_waiting) {
  File source = open_pipe(pipe);
  kept_ = folder_ / (source.path().filename() += kWhole);
  File start = File::create(kept_);
  std::string piece(kPieceBytes, '\0');
  for (uint64_t kept = 0; kept < kKeptBytes;) {
    while_waiting();
    if (!is_ready(source, POLLIN)) continue;
    const size_t count = source.read_next(piece);
    if (count == 0) return;
    start.write({piece.data(), count});
    kept += count;
  }
  std::filesystem::rename(start.path(), kept_.replace_extension(kStart));
  if (::mkfifo(rest_of(kept_).c_str(), 0600) != 0)
    throw failure("{}: {}", rest_of(kept_).string(), errno_text());
  std::packaged_task<void(std::stop_token)> task(
      [from = std::move(source), fifo = rest_of(kept_)](const std::stop_token& stop) mutable {
        pass_on(from, fifo, stop);
      });
  passed_ = task.get_future();
  passer_ = std::jthread(std::move(task));
}

void PipedInput::check() {
  passer_.request_stop();
  if (passed_.valid()) passed_.get();
}

bool is_pipe(const Path& path) {
  // /dev/fd/N counts as a pipe even if it is a regular file, as another process cannot open it.
  std::error_code reported_by_the_reader;
  return path == kStandardInput || path.native().starts_with("/dev/fd/") ||
         std::filesystem::is_fifo(path, reported_by_the_reader);
}

Path readable_path(const Path& path, std::list<PipedInput>& pipes,
                   const std::function<void()>& while_waiting) {
  return is_pipe(path) ? pipes.emplace_back(path, while_waiting).kept() : path;
}

bool has_piped_rest(const Path& path) { return path.extension() == kStart; }
bool is_kept_pipe(const Path& path) { return path.extension() == kWhole || has_piped_rest(path); }
std::string shown_name(const Path& path) { return is_kept_pipe(path) ? path.stem() : path; }

File take_piped_rest(const Path& kept) {
  if (!std::filesystem::exists(rest_of(kept)))
    throw bad_input("{}", read_once_message(shown_name(kept)));
  File rest = File::open(rest_of(kept));
  std::filesystem::remove(rest_of(kept));
  return rest;
}

std::string read_once_message(const std::string& name) {
  return fmt::format(
      "{}: a pipe of over {} MiB can be read only once, and this job needs it again; save it to a "
      "file",
      name, PipedInput::kKeptBytes >> 20);
}

}  // namespace clickmill
