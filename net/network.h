#pragma once

#include <string>
#include <thread>

#include <zmq.hpp>

namespace clickmill {

struct Security {
  std::string secret;
  // Without encryption a peer must still prove that it has the secret, but an eavesdropper can read
  // the traffic and replay that proof.
  bool encrypted = true;
  int64_t largest_frame = 1 << 30;  // A peer that sends more is cut off.
};

// One process's side of a job's network. It must outlive its channels.
//
// Without a secret, addresses must be ipc:// paths in a folder that only this user can enter. With
// one, only a peer that has the same secret is let in.
class Network {
 public:
  // Long enough for a last report to leave, and short enough that a dead peer cannot hold up exit.
  static constexpr int kLingerMilliseconds = 1000;

  explicit Network(Security security = {}, int io_threads = 1);
  ~Network();

  static std::string new_secret();

  // Makes every call that is blocked on a channel, in any thread, throw.
  void interrupt() { context_.shutdown(); }

  zmq::socket_t open(zmq::socket_type type, const std::string& address);

 private:
  zmq::context_t context_;
  std::string secret_;
  bool encrypted_;
  int64_t largest_frame_;
  std::string public_key_;
  std::jthread authenticator_;
};

}  // namespace clickmill
