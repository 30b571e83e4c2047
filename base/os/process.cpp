#include "base/os/process.h"

#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/liveness.h"

namespace clickmill {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void replace_process() {
  std::vector<std::string> words;
  std::ifstream command("/proc/self/cmdline");
  for (std::string word; std::getline(command, word, '\0');) words.push_back(word);
  command.close();
  ::execv(kThisProgram, pointers_to(words).data());
  throw failure("cannot start afresh: {}", errno_text());
}

void block_role_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, kSaveSignal, kInterruptSignal})
    sigaddset(&signals, signal);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
}

void raise_file_limit() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace clickmill
