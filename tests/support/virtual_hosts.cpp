#include "tests/support/virtual_hosts.h"

#include <csignal>
#include <fstream>
#include <future>

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/liveness.h"

namespace clickmill {
namespace {

std::string ip_of_host(size_t host) { return fmt::format("192.0.2.{}", host + 1); }

// Namespaces belong to a thread, so the test's own stay as they are.
void in_new_namespaces(const std::function<void()>& work) {
  std::async(std::launch::async, [&] {
    if (::unshare(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWNS) != 0 ||
        ::mount("none", "/", "none", MS_REC | MS_PRIVATE, nullptr) != 0) {
      throw failure("cannot make namespaces, which takes root's rights: {}", errno_text());
    }
    work();
  }).get();
}

File new_tun_device(std::string_view name) {
  File device(::open("/dev/net/tun", O_RDWR | O_CLOEXEC | O_NONBLOCK), "/dev/net/tun");
  ifreq request{};
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  request.ifr_flags = IFF_TUN | IFF_NO_PI;
  if (::ioctl(device.descriptor(), TUNSETIFF, &request) != 0)
    throw failure("cannot make a TUN device: {}", errno_text());
  return device;
}

File own_namespace(const std::string& kind) {
  const std::string path = "/proc/thread-self/ns/" + kind;
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), path};
}

std::string path_for_others(const File& file) {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), file.descriptor());
}

}  // namespace

std::string VirtualHosts::obstacle() {
  try {
    in_new_namespaces([] { new_tun_device("eth0"); });
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

VirtualHosts::VirtualHosts(int count, LinkQuality quality) {
  std::vector<File> devices;
  for (int i = 0; i < count; ++i) in_new_namespaces([&] { add_host(devices); });
  router_.emplace(std::move(devices), quality);
  write_mpirun_files();
}

VirtualHosts::~VirtualHosts() {
  // Kill repeatedly, since a supervisor may be replacing a role just now.
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(30);
  for (auto left = processes(); !left.empty() && Clock::now() < deadline; left = processes()) {
    for (const Descendant& process : left)
      ::syscall(SYS_pidfd_send_signal, process.handle.descriptor(), SIGKILL, nullptr, 0);
    for (const Descendant& process : left) process.ends_by(deadline);
  }
}

void VirtualHosts::add_host(std::vector<File>& devices) {
  const auto shell = [](const std::string& script) {
    Process({"sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin\n" + script}).wait().output();
  };
  shell(fmt::format(R"(hostname node{}
                       ip link set lo up
                       ip tuntap add docker0 mode tun
                       ip address add 198.51.100.1/24 dev docker0
                       ip link set docker0 up)",
                    hosts_.size()));
  devices.push_back(new_tun_device("eth0"));
  shell(fmt::format(R"(ip address add {}/24 dev eth0
                       ip link set eth0 mtu 9000 up)",
                    ip_of_host(hosts_.size())));
  hosts_.push_back({own_namespace("net"), own_namespace("uts"), own_namespace("mnt")});
}

// The agent stands in for ssh: it gets a host, and then words for that host's shell.
void VirtualHosts::write_mpirun_files() const {
  std::string host_file;
  std::string agent = "#!/bin/sh\nhost=$1\nshift\ncase $host in\n";
  for (int host = 0; host < std::ssize(hosts_); ++host) {
    host_file += ip_of_host(host) + " slots=1\n";
    agent += fmt::format("{}) exec {} \"$*\" ;;\n", ip_of_host(host),
                         fmt::join(on(host, {"sh", "-c"}), " "));
  }
  write_file(dir_ / "hosts", host_file);
  permissions(write_file(dir_ / "agent", agent + "*) exit 255 ;;\nesac\n"),
              std::filesystem::perms::owner_all);
}

Words VirtualHosts::on(int host, const Words& command) const {
  const Namespaces& its = hosts_.at(host);
  return Words{"nsenter", "--net=" + path_for_others(its.network),
               "--uts=" + path_for_others(its.name), "--mount=" + path_for_others(its.mounts)} +
         command;
}

Words VirtualHosts::mpirun(const Words& arguments) const {
  return on(0,
            Words{"env", "TMPDIR=" + (dir_ / "").string(), CLICKMILL_MPIRUN, "--allow-run-as-root",
                  "--hostfile", dir_ / "hosts", "--mca", "plm_rsh_agent", dir_ / "agent"} +
                clickmill_command(arguments));
}

void VirtualHosts::hide(int host, const Path& folder) const {
  Process(on(host, {"mount", "--no-mtab", "-t", "tmpfs", "none", folder})).wait().output();
}

// Finds processes by their namespace, since Open MPI's daemons detach from their parents.
std::vector<Descendant> VirtualHosts::processes() const {
  const auto inode_of = [](const Path& path) {
    struct stat status {};
    ::stat(path.c_str(), &status);
    return status.st_ino;
  };
  std::vector<Descendant> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::optional<Descendant> process = watch_process(std::atoi(entry.path().filename().c_str()));
    const ino_t network = inode_of(entry.path() / "ns/net");
    const auto is_there = [&](const Namespaces& host) {
      return network != 0 && inode_of(path_for_others(host.network)) == network;
    };
    if (process && std::ranges::any_of(hosts_, is_there)) found.push_back(std::move(*process));
  }
  return found;
}

}  // namespace clickmill
