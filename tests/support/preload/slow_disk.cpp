// Preloaded into the program, it makes a table's files take 5 seconds to reach the disk.

#include <array>
#include <cstring>
#include <string>

#include <sys/syscall.h>
#include <unistd.h>

extern "C" int fsync(int fd) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(fd);
  if (::readlink(link.c_str(), path.data(), path.size() - 1) > 0 &&
      std::strstr(path.data(), "/table") != nullptr)
    ::sleep(5);
  return static_cast<int>(::syscall(SYS_fsync, fd));
}
