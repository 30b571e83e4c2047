#include "net/channel.h"

#include "proto/endpoint.pb.h"
#include "tests/support/files.h"

namespace clickmill {
namespace {

using namespace std::chrono_literals;

TEST(Channel, TcpNeedsASecret) {
  Network network;
  EXPECT_THAT(refusal_of([&] { Channel::listen(network, "tcp://127.0.0.1:*"); }),
              testing::HasSubstr("secret"));
}

TEST(Channel, OnlyAPeerWithTheSecretIsHeard) {
  const std::string secret = Network::new_secret();
  Network network({secret});
  Channel listener = Channel::listen(network, "tcp://127.0.0.1:*");

  // This client knows the listener's public key, but has another key of its own.
  zmq::context_t context;
  zmq::socket_t stranger(context, zmq::socket_type::dealer);
  const std::string server_key =
      network.open(zmq::socket_type::dealer, "").get(zmq::sockopt::curve_serverkey);
  char public_key[41];
  char secret_key[41];

  zmq_curve_keypair(public_key, secret_key);
  stranger.set(zmq::sockopt::linger, 0);
  stranger.set(zmq::sockopt::curve_serverkey, server_key);
  stranger.set(zmq::sockopt::curve_publickey, public_key);
  stranger.set(zmq::sockopt::curve_secretkey, secret_key);
  zmq_socket_monitor(stranger.handle(), "inproc://refused", ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
  zmq::socket_t refusals(context, zmq::socket_type::pair);
  refusals.set(zmq::sockopt::rcvtimeo, 20'000);
  refusals.connect("inproc://refused");
  stranger.connect(listener.address());
  stranger.send(zmq::str_buffer("stranger"), zmq::send_flags::dontwait);
  zmq::message_t event;
  ASSERT_TRUE(refusals.recv(event));
  zmq_socket_monitor(stranger.handle(), nullptr, 0);

  Network other({secret});
  Channel member = Channel::connect(other, listener.address());
  member.send(pb::RequestHead(), RawFrame(std::string("member")));
  const std::optional<Packet> packet = listener.receive(20s);
  ASSERT_TRUE(packet);
  EXPECT_EQ(packet->body.to_string(), "member");
  EXPECT_FALSE(listener.receive(0s));
}

TEST(Channel, ARefusedPeerGivesUpAndDoesNotBlock) {
  Network network({Network::new_secret(), /*encrypted=*/false});
  const Channel listener = Channel::listen(network, "tcp://127.0.0.1:*");
  Network other({Network::new_secret(), /*encrypted=*/false});
  Channel refused = Channel::connect(other, listener.address(), 0.9s);
  EXPECT_THROW(refused.receive(30s), PeerLost);
}

TEST(Channel, APeerThatIsSilentOrHasStartedAfreshIsLost) {
  const TempDir dir;
  const std::string address = "ipc://" + (dir / "socket").string();
  Network network;
  Channel unheard = Channel::connect(network, address + "-none", 0.4s);
  unheard.set_linger(false);
  EXPECT_THROW(unheard.receive(30s), PeerLost);

  Channel listener = Channel::listen(network, address);
  Channel member = Channel::connect(network, address);
  member.send(pb::RequestHead());
  const std::string peer = listener.receive().peer;
  listener.send_to(peer, pb::RequestHead());
  member.receive();
  listener.forget(peer);
  member.send(pb::RequestHead());
  const std::jthread answering([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_FALSE(listener.receive(10ms));
  });
  EXPECT_THROW(member.receive(30s), PeerLost);
}

}  // namespace
}  // namespace clickmill
