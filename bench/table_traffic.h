// What the table's benchmarks share: a client that pulls and pushes random keys.
#pragma once

#include <algorithm>

#include "base/os/liveness.h"
#include "base/random.h"
#include "ps/table_client.h"
#include "ps/table_server.h"

namespace clickmill {

inline constexpr size_t kKeys = 16'384;  // In a request.
inline constexpr int kDim = 16;

// A server of one thread, which is reached by TCP.
inline TableServer::Options one_thread(int index, int count) {
  return {{TableSpec{{.min_count = 1}, kDim}}, 1, index, count, [] { return "tcp://127.0.0.1:*"; }};
}

inline pb::ServerEndpoints server_at(const std::string& address) {
  pb::ServerEndpoints server;
  server.add_threads()->set_address(address);
  return server;
}

struct Pace {
  double keys_per_second;
  double longest_wait;  // In seconds, from one answer to the next.
};

// As in training, the next pull is sent before this one's answer is taken.
Pace pace_of(int64_t requests, const auto& pull, const auto& receive_and_push) {
  const Clock::time_point start = Clock::now();
  Clock::time_point last = start;
  Seconds longest{};
  pull(0);
  for (int64_t i = 0; i < requests; ++i) {
    if (i + 1 < requests) pull(i + 1);
    receive_and_push(i);
    const Clock::time_point now = Clock::now();
    longest = std::max<Seconds>(longest, now - std::exchange(last, now));
  }
  return {static_cast<double>(requests * kKeys) / Seconds(last - start).count(), longest.count()};
}

// Pulls and pushes new keys until the table has the wanted number, and then random existing keys.
class TableTraffic {
 public:
  explicit TableTraffic(const ServerRoutes& routes, bool bfloat = false)
      : client_(routes, {{kDim, bfloat}}) {}

  Pace grow_to(uint64_t keys) {
    wanted_ = keys;
    return run(static_cast<int64_t>((wanted_ - added_) / kKeys + 1));
  }

  // Takes the table to hold so many keys already.
  void assume(uint64_t keys) { added_ = wanted_ = keys; }

  Pace run(int64_t requests) {
    const Pace pace = pace_of(
        requests,
        [&](int64_t i) {
          draw(sets_[i % 2].keys.data());
          client_.pull({&sets_[i % 2], 1}, {});
        },
        [&](int64_t i) {
          client_.receive({&sets_[i % 2], 1}, {&rows_, 1});
          client_.push({&sets_[i % 2], 1}, {&rows_, 1});
        });
    client_.flush();
    return pace;
  }

  void draw(void* keys) {
    for (size_t i = 0; i < kKeys; ++i)
      write_at(keys, i, hash_of(added_ < wanted_ ? added_++ : random_.below(wanted_)));
  }

  // The embeddings of every `step`th key.
  std::vector<float> sample(uint64_t step) {
    for (size_t i = 0; i < kKeys; ++i) sets_[0].keys[i] = hash_of(i * step);
    client_.request({&sets_[0], 1});
    client_.receive({&sets_[0], 1}, {&rows_, 1});
    return rows_.embeddings;
  }

 private:
  TableClient client_;
  Random random_{1};
  uint64_t added_ = 0;
  uint64_t wanted_ = 0;
  std::vector<KeySet> sets_{2,
                            {std::vector<Key>(kKeys), std::vector<uint8_t>(kKeys, 1), {0, kKeys}}};
  KeyRows rows_;
};

}  // namespace clickmill
