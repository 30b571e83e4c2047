#include <fstream>

#include "base/bytes.h"
#include "base/random.h"
#include "net/channel.h"
#include "net/join_file.h"
#include "proto/control.pb.h"
#include "proto/endpoint.pb.h"
#include "proto/table.pb.h"
#include "tests/cluster/long_job.h"

namespace clickmill {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Strangers : public LongJob, public testing::WithParamInterface<bool> {
 protected:
  Strangers() {
    save_midway(job);
    join_info = find_join_info(model);
    ::kill(pid_of(job, "worker"), SIGSTOP);  // So that the job is still there.
  }

  std::string shard_server_address() const {
    const std::string text = read_file(model / "logs/server-0.log");
    const size_t at = text.find("listens at ") + 11;
    return text.substr(at, text.find('\n', at) - at);
  }

  void expect_unharmed() {
    ::kill(pid_of(job, "worker"), SIGCONT);
    const Finished run = job.wait();
    EXPECT_EQ(run.json()["restarts"], 0);
    expect_whole(run.json());
    for (const auto& [name, bytes] : files_in(model))
      EXPECT_THAT(bytes + run.err, testing::Not(HasSubstr(join_info.secret))) << name;
  }

  Process job{clickmill_command(
      training(long_job({"--set", "cluster.interface=lo", "--set", "cluster.timeout=100", "--set",
                         fmt::format("cluster.encrypt={}", GetParam())})))};
  JoinInfo join_info;
};

TEST_P(Strangers, WithNoSecretOrAnotherJobsCanNeitherReadNorWriteNorStop) {
  EXPECT_EQ(std::filesystem::status(join_file_path(model)).permissions(),
            std::filesystem::perms(0600));
  for (const Descendant& role : descendants_of(job.pid())) {
    std::ifstream words(fmt::format("/proc/{}/cmdline", role.pid));
    EXPECT_THAT(std::string(std::istreambuf_iterator<char>(words), {}),
                testing::Not(HasSubstr(join_info.secret)));
  }
  pb::Report interrupt;
  interrupt.set_interrupted(true);
  zmq::context_t context;
  Network encrypted({Network::new_secret(), true});
  Network plain({Network::new_secret(), false});
  std::vector<Channel> channels;
  std::vector<zmq::socket_t> bare;
  for (const std::string& address : {join_info.addresses.at(0), shard_server_address()}) {
    for (Network* network : {&encrypted, &plain}) {
      channels.push_back(Channel::connect(*network, address));
      channels.back().set_linger(false);
      channels.back().send(interrupt);
    }
    bare.emplace_back(context, zmq::socket_type::dealer).set(zmq::sockopt::linger, 0);
    bare.back().connect(address);
    const Envelope probe{Envelope::kProbe};
    bare.back().send(zmq::buffer(&probe, sizeof(probe)), zmq::send_flags::dontwait);
  }
  const Finished worker = Process(Words{"env", "CLICKMILL_SECRET=" + Network::new_secret()} +
                                  clickmill_command({"worker", "--join", join_info.addresses[0],
                                                     "--join-timeout", "1"}))
                              .wait();
  EXPECT_THAT(worker.err, HasSubstr("has another secret"));

  // In the same time, a client that has the secret is answered.
  Network own({join_info.secret, GetParam()});
  Channel member = Channel::connect(own, shard_server_address(), 30s);
  member.send(pb::RequestHead());
  member.receive();
  for (Channel& channel : channels) {
    channel.receive(10ms);
    EXPECT_EQ(channel.messages_from(), 0);
  }
  for (zmq::socket_t& socket : bare) EXPECT_EQ(socket.get(zmq::sockopt::events) & ZMQ_POLLIN, 0);
  expect_unharmed();
}

TEST_P(Strangers, MalformedAndOversizedFramesCrashNoRole) {
  Random random(1);
  const auto noise = [&](size_t most) {
    std::string bytes(random.below(most), '\0');
    for (char& byte : bytes)
      byte = static_cast<char>(random.below(2) == 0 ? random.below(40) : random.bits());
    return bytes;
  };
  for (const auto& [address, encrypted] :
       {std::pair{join_info.addresses.at(0), true}, {shard_server_address(), GetParam()}}) {
    Network network({join_info.secret, encrypted});
    zmq::socket_t socket = network.open(zmq::socket_type::dealer, address);
    socket.set(zmq::sockopt::rcvtimeo, 30'000);
    socket.connect(address);
    const auto send = [&](const Words& frames) {
      for (const std::string& frame : frames)
        socket.send(zmq::buffer(frame),
                    &frame == &frames.back() ? zmq::send_flags::none : zmq::send_flags::sndmore);
    };
    const auto envelope = [](uint64_t kind, uint64_t sent) {
      return std::string(bytes_of(std::array{Envelope{kind, sent}}));
    };
    for (uint64_t number = 1; number <= 500; ++number) {
      const std::string payload = noise(100);
      pb::TableRequest request;
      pb::Operation& operation = *request.add_operations();
      operation.set_kind(static_cast<pb::Operation::Kind>(random.below(9)));
      operation.set_id(100 + random.below(3));
      operation.set_bytes(payload.size() + random.below(2));
      operation.set_shard_server(random.below(8) / 7);
      operation.set_bfloat(random.below(2) == 0);
      std::string body = payload + request.SerializeAsString();
      append_bytes(body, static_cast<uint32_t>(request.ByteSizeLong()));
      pb::RequestHead head;
      head.set_answer_room(random.below(1000));
      Words frames = {envelope(Envelope::kData, number),
                      number % 4 == 0 ? noise(12) : head.SerializeAsString(),
                      number % 4 == 1 ? noise(100) : body};
      for (auto more = random.below(3); more > 0; --more) frames.push_back(noise(100));
      send(frames);
      send({noise(20)});
    }
    send({envelope(Envelope::kReset + 7, 0)});
    for (zmq::message_t answer; answer.size() != sizeof(Envelope) ||
                                read_at<Envelope>(answer.data()).kind != Envelope::kReset;) {
      ASSERT_TRUE(socket.recv(answer));
    }

    // A greeting, and then the start of a frame that claims an exabyte.
    zmq::context_t context;
    zmq::socket_t tcp(context, zmq::socket_type::stream);
    tcp.set(zmq::sockopt::rcvtimeo, 30'000);
    tcp.connect(address);
    zmq::message_t peer;
    zmq::message_t bytes;
    ASSERT_TRUE(tcp.recv(peer) && tcp.recv(bytes));
    std::string greeting =
        std::string("\xff\0\0\0\0\0\0\0\x01\x7f\x03\0", 12) + (encrypted ? "CURVE" : "PLAIN");
    greeting.resize(64);
    tcp.send(peer, zmq::send_flags::sndmore);
    tcp.send(zmq::buffer(greeting + std::string("\x06\x10\0\0\0\0\0\0\0", 9)));
    do {
      ASSERT_TRUE(tcp.recv(peer) && tcp.recv(bytes));
    } while (!bytes.empty());  // It has hung up.
  }
  expect_unharmed();
}

INSTANTIATE_TEST_SUITE_P(Each, Strangers, testing::Bool(),
                         [](const auto& each) { return each.param ? "encrypted" : "plain"; });

}  // namespace
}  // namespace clickmill
