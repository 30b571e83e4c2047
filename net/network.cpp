#include "net/network.h"

#include <array>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>
#include <zmq_addon.hpp>

#include "base/error.h"
#include "base/hash.h"

namespace clickmill {
namespace {

using KeyText = std::array<char, 41>;  // Z85, with its terminator.

// CURVE alone admits any client that knows the server's public key. This handler answers ZeroMQ's
// authentication request for each client (ZAP, RFC 27), until the context ends.
void admit_only(zmq::socket_t socket, const std::string& public_key) {
  std::string expected(32, '\0');
  zmq_z85_decode(reinterpret_cast<uint8_t*>(expected.data()), public_key.c_str());
  try {
    for (;;) {
      const zmq::multipart_t request(socket);
      const auto says = [&](size_t parts, std::string_view mechanism, std::string_view last) {
        return request.size() == parts && request[5].to_string_view() == mechanism &&
               request[parts - 1].to_string_view() == last;
      };
      const bool known = says(7, "CURVE", expected) || says(8, "PLAIN", public_key);
      zmq::multipart_t reply;
      for (const std::string& part : std::vector<std::string>{"1.0", request[1].to_string(),
                                                              known ? "200" : "400", "", "", ""}) {
        reply.addstr(part);
      }
      reply.send(socket);
    }
  } catch (const zmq::error_t& error) {
    if (error.num() != ETERM) throw;
  }
}

}  // namespace

Network::Network(Security security, int io_threads)
    : context_(io_threads, /*max_sockets=*/1 << 15),
      encrypted_(security.encrypted),
      largest_frame_(security.largest_frame) {
  constexpr size_t kShortest = 16;
  if (security.secret.empty()) return;
  if (security.secret.size() < kShortest)
    throw bad_input("the job's secret needs at least {} characters", kShortest);
  // The hash only has to fit the secret into a key, and keep its entropy.
  const std::array bits = {
      XXH3_128bits_withSeed(security.secret.data(), security.secret.size(), 1),
      XXH3_128bits_withSeed(security.secret.data(), security.secret.size(), 2)};
  KeyText key{};
  secret_ = zmq_z85_encode(key.data(), reinterpret_cast<const uint8_t*>(bits.data()), sizeof(bits));
  if (zmq_curve_public(key.data(), secret_.c_str()) != 0)
    throw failure("this ZeroMQ has no CURVE, so hosts cannot talk safely");
  public_key_ = key.data();
  zmq::socket_t door(context_, zmq::socket_type::rep);
  door.set(zmq::sockopt::linger, 0);
  door.bind("inproc://zeromq.zap.01");
  authenticator_ = std::jthread(admit_only, std::move(door), public_key_);
}

Network::~Network() { interrupt(); }

std::string Network::new_secret() {
  std::array<uint64_t, 4> bits{};
  if (::getentropy(bits.data(), sizeof(bits)) != 0)
    throw failure("cannot make a secret: {}", errno_text());
  return fmt::format("{:016x}", fmt::join(bits, ""));
}

zmq::socket_t Network::open(zmq::socket_type type, const std::string& address) {
  if (secret_.empty() && !address.starts_with("ipc://")) {
    throw bad_input("{} is open to others, so it needs the job's secret", address);
  }
  zmq::socket_t socket(context_, type);
  socket.set(zmq::sockopt::linger, kLingerMilliseconds);
  socket.set(zmq::sockopt::reconnect_ivl, 5);
  socket.set(zmq::sockopt::reconnect_ivl_max, 500);
  socket.set(zmq::sockopt::maxmsgsize, largest_frame_);
  // A high-water mark would drop messages by count, so there is none. Our protocols bound what is
  // in flight.
  socket.set(zmq::sockopt::sndhwm, 0);
  socket.set(zmq::sockopt::rcvhwm, 0);
  if (secret_.empty()) return socket;

  const bool listens = type == zmq::socket_type::router;
  if (listens) socket.set(zmq::sockopt::zap_domain, "clickmill");
  // The public key is never sent otherwise, and does not give the secret away.
  if (!encrypted_ && listens) socket.set(zmq::sockopt::plain_server, true);
  if (!encrypted_ && !listens) {
    socket.set(zmq::sockopt::plain_username, "member");
    socket.set(zmq::sockopt::plain_password, public_key_);
  }
  if (!encrypted_) return socket;

  socket.set(zmq::sockopt::curve_secretkey, secret_);
  if (listens) {
    socket.set(zmq::sockopt::curve_server, true);
  } else {
    socket.set(zmq::sockopt::curve_publickey, public_key_);
    socket.set(zmq::sockopt::curve_serverkey, public_key_);
  }
  return socket;
}

}  // namespace clickmill
