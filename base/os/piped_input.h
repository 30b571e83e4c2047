// Lets a job read from a pipe, such as standard input, although it reads the start of its input
// several times and in another process.
#pragma once

#include <functional>
#include <future>
#include <list>
#include <string>
#include <thread>

#include "base/os/file.h"

namespace clickmill {

// Copies the start of a pipe to a temporary file, and streams the rest to the first caller of
// take_piped_rest().
class PipedInput {
 public:
  // This is more than schema inference reads.
  static constexpr uint64_t kKeptBytes = 192 << 20;

  // Blocks until it has kKeptBytes or the pipe ends, calling `while_waiting` now and then.
  PipedInput(const Path& pipe, const std::function<void()>& while_waiting);

  const Path& kept() const { return kept_; }
  // Stops streaming, and throws if reading the rest failed. To the reader of the rest, such a
  // failure looks like the end of the input.
  void check();

 private:
  TempDir folder_;
  Path kept_;
  std::future<void> passed_;
  std::jthread passer_;
};

bool is_pipe(const Path& path);
// Returns `path` unless it is a pipe. For a pipe, adds a PipedInput to `pipes` and returns the path
// of its temporary file.
Path readable_path(const Path& path, std::list<PipedInput>& pipes,
                   const std::function<void()>& while_waiting);

// These accept any path, and recognize a PipedInput's temporary file by its extension.
bool is_kept_pipe(const Path& path);
bool has_piped_rest(const Path& path);
std::string shown_name(const Path& path);
File take_piped_rest(const Path& kept);

// The error message for a job that needs to read a pipe of kKeptBytes or more twice.
std::string read_once_message(const std::string& name);

}  // namespace clickmill
