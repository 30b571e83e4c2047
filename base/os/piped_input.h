// A pipe, such as standard input, for a program that reads the start of its input several times and
// in another process.
#pragma once

#include <functional>
#include <future>
#include <list>
#include <string>
#include <thread>

#include "base/os/file.h"

namespace clickmill {

// Keeps the start of a pipe in a temporary file, and passes on the rest to whoever takes it first.
class PipedInput {
 public:
  // More than a survey reads.
  static constexpr uint64_t kKeptBytes = 192 << 20;

  // Returns once the start has come. Until then it calls `while_waiting` now and then.
  PipedInput(const Path& pipe, const std::function<void()>& while_waiting);

  const Path& kept() const { return kept_; }
  // Throws if the rest could not be read, which its taker cannot tell from its end.
  void check();

 private:
  TempDir folder_;
  Path kept_;
  std::future<void> passed_;
  std::jthread passer_;
};

bool is_pipe(const Path& path);
// `path` itself, or for a pipe what is kept of it, by one more of `pipes`.
Path readable_path(const Path& path, std::list<PipedInput>& pipes,
                   const std::function<void()>& while_waiting);

// These take any path, and know those that are a PipedInput's.
bool is_kept_pipe(const Path& path);
bool has_piped_rest(const Path& path);
std::string shown_name(const Path& path);
File take_piped_rest(const Path& kept);

// The error for a job that needs a long pipe's rows twice.
std::string read_once_message(const std::string& name);

}  // namespace clickmill
