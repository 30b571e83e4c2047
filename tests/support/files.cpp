#include "tests/support/files.h"

#include <fstream>
#include <sstream>

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

namespace clickmill {

Path write_file(const Path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string read_file(const Path& path) { return File::open(path).read_all(); }

std::map<std::string, std::string> files_in(const Path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = read_file(entry);
  }
  return files;
}

FolderWatch::FolderWatch(const Path& folder) : events_(::inotify_init1(IN_CLOEXEC), folder) {
  ::inotify_add_watch(events_.descriptor(), folder.c_str(), IN_CREATE);
}

void FolderWatch::wait_for_new(std::string_view start) {
  for (std::string events; events.find(start) == std::string::npos;) {
    pollfd watched{events_.descriptor(), POLLIN, 0};
    events.assign(4096, '\0');
    if (::poll(&watched, 1, 60'000) != 1 || ::read(watched.fd, events.data(), events.size()) <= 0)
      throw failure("nothing new came in {}", events_.path().string());
  }
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& line : lines_of(text)) numbers.push_back(std::stod(line));
  return numbers;
}

std::string refusal_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.exit_code() == kExitBadInput ? error.what() : "failed, but not as bad input";
  }
  return "accepted";
}

}  // namespace clickmill
