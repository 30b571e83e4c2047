// A table of the given number of keys on 4 server processes: its memory, its rates and its pauses,
// then its save, and its load on 3 servers, beside the disk's own speed. It prints JSON.

#include <csignal>
#include <fstream>
#include <list>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "bench/table_traffic.h"
#include "launch/child.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

constexpr const char* kStaged = "draft";

// One shard server in a process of its own, which saves or loads when it is told to.
class ServerProcess {
 public:
  ServerProcess(const std::string& secret, const Path& folder, int index, int count) {
    int ends[2];
    const pid_t parent = ::getpid();
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0 || (pid_ = ::fork()) < 0)
      throw failure("cannot start a server: {}", errno_text());
    line_.emplace(ends[pid_ == 0 ? 1 : 0], "a server");
    ::close(ends[pid_ == 0 ? 0 : 1]);
    if (pid_ > 0) return;
    die_with_parent(parent);
    Network network({secret, /*encrypted=*/false});
    TableServer server(network, one_thread(index, count));
    line_->write(server.endpoints().threads(0).address());
    pb::Load load;
    load.set_keep_state(true);
    for (std::string command; !(command = hear()).empty();) {
      pb::Reply reply = server.on_each([&](ShardServer& shard_server) {
        return command == "save"
                   ? shard_server.save(folder / kStaged)
                   : shard_server.load(std::make_shared<Checkpoint>(folder, read_manifest(folder)),
                                       load);
      });
      reply.set_paused(true);  // So that the answer is never empty.
      line_->write(reply.SerializeAsString());
    }
    std::_Exit(0);
  }
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;
  ~ServerProcess() {
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  void tell(std::string_view command) { line_->write(command); }
  std::string hear() {
    std::string text(1 << 17, '\0');
    text.resize(line_->read_next(text));
    return text;
  }

  double peak_bytes() const {
    std::ifstream status(fmt::format("/proc/{}/status", pid_));
    double kibibytes = 0;
    for (std::string word; status >> word;) {
      if (word == "VmHWM:") status >> kibibytes;
    }
    return 1024 * kibibytes;
  }

 private:
  pid_t pid_ = 0;
  std::optional<File> line_;
};

struct Servers {
  Servers(const std::string& secret, const Path& folder, int count) {
    for (int i = 0; i < count; ++i)
      endpoints.push_back(server_at(all.emplace_back(secret, folder, i, count).hear()));
  }

  pb::Manifest run_commands(std::string_view command) {
    for (ServerProcess& server : all) server.tell(command);
    pb::Manifest manifest;
    for (ServerProcess& server : all) {
      pb::Reply reply;
      if (!reply.ParseFromString(server.hear()) || !reply.paused())
        throw failure("a server failed");
      manifest.mutable_shards()->MergeFrom(reply.shards());
    }
    return manifest;
  }

  double peak_bytes() const {
    double bytes = 0;
    for (const ServerProcess& server : all) bytes += server.peak_bytes();
    return bytes;
  }

  std::list<ServerProcess> all;
  std::vector<pb::ServerEndpoints> endpoints;
};

double seconds_of(const auto& work) {
  const Clock::time_point start = Clock::now();
  work();
  return Seconds(Clock::now() - start).count();
}

// Drops the folder's files from the page cache, and returns their size.
double uncache(const Path& folder) {
  double bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    ::posix_fadvise(File::open(entry).descriptor(), 0, 0, POSIX_FADV_DONTNEED);
    bytes += static_cast<double>(entry.file_size());
  }
  return bytes;
}

// Bytes a second, written with a sync and then read, for a file of the table's size.
std::pair<double, double> disk_speeds(const Path& parent, double bytes) {
  const TempDir folder(parent);
  std::string piece(8 << 20, '\0');
  Random random(1);
  for (char& byte : piece) byte = static_cast<char>(random.bits());
  const double writing = seconds_of([&] {
    File file = File::create(folder / "bytes");
    while (static_cast<double>(file.size()) < bytes) file.write(piece);
    file.sync();
  });
  bytes = uncache(folder.path());
  const double reading = seconds_of([&] {
    for (File file = File::open(folder / "bytes"); file.read_next(piece) > 0;) {
    }
  });
  return {bytes / writing, bytes / reading};
}

void measure(uint64_t keys, const Path& parent) {
  constexpr int kRequests = 2000;
  const TempDir folder(parent);
  create_directory(folder / kStaged);
  const std::string secret = Network::new_secret();
  // Both are forked before this process has threads.
  std::optional<Servers> four(std::in_place, secret, folder.path(), 4);
  Servers three(secret, folder.path(), 3);
  Network network({secret, /*encrypted=*/false});
  std::map<std::string, double> figures;
  std::vector<float> sample;
  {
    TableTraffic traffic({network, four->endpoints});
    traffic.grow_to(keys / 10);
    figures["steady_at_a_tenth"] = traffic.run(kRequests).keys_per_second;
    const Pace growing = traffic.grow_to(keys);
    figures["inserts"] = growing.keys_per_second;
    figures["longest_pause"] = growing.longest_wait;
    figures["steady"] = traffic.run(kRequests).keys_per_second;
    sample = traffic.sample(keys / kKeys);
  }

  pb::Manifest manifest;
  const double saving = seconds_of([&] { manifest = four->run_commands("save"); });
  figures["bytes_per_key"] = four->peak_bytes() / static_cast<double>(keys);
  four.reset();
  manifest.set_checkpoint(kStaged);
  manifest.mutable_signature()->add_tables()->set_dim(kDim);
  write_manifest(folder.path(), manifest);
  const double bytes = uncache(folder / kStaged);
  figures["save"] = bytes / saving;
  figures["load"] = bytes / seconds_of([&] { three.run_commands("load"); });
  figures["bytes_per_key_loaded"] = three.peak_bytes() / static_cast<double>(keys);
  if (TableTraffic({network, three.endpoints}).sample(keys / kKeys) != sample)
    throw failure("the rows that were loaded differ");
  three.all.clear();
  remove_all(folder / kStaged);
  std::tie(figures["disk_write"], figures["disk_read"]) = disk_speeds(parent, bytes);

  std::vector<std::string> members;
  for (const auto& [name, value] : figures)
    members.push_back(fmt::format(R"("{}": {})", name, value));
  fmt::print("{{{}}}\n", fmt::join(members, ", "));
}

}  // namespace
}  // namespace clickmill

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw clickmill::bad_input("usage: table_scale KEYS FOLDER");
    clickmill::keep_freed_memory();
    clickmill::measure(std::stoull(argv[1]), argv[2]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
