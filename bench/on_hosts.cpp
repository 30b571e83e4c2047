// Runs clickmill under mpirun on simulated hosts, with a delay between them. It needs root's
// rights.
//
//   on_hosts HOSTS MILLISECONDS train ...

#include <fmt/format.h>

#include "tests/support/virtual_hosts.h"

int main(int count, char** words) {
  using namespace clickmill;
  if (count < 4) return kExitBadInput;
  const VirtualHosts hosts(std::stoi(words[1]), {std::chrono::milliseconds(std::stoi(words[2]))});
  const Finished run = Process(hosts.mpirun({words + 3, words + count})).wait();
  fmt::print(stderr, "{}", run.err);
  fmt::print("{}", run.out);
  return run.exit_code;
}
