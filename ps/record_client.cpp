#include "ps/record_client.h"

#include <cstring>

#include "base/error.h"
#include "ps/sharding.h"

namespace clickmill {

RecordClient::RecordClient(const ShardRoutes& routes, int dim)
    : shard_servers_(routes), row_words_(RowRecords::row_words(dim)) {}

// Gives each shard server its own records, as frame number `frame`.
void RecordClient::split(std::span<const uint32_t> records, size_t words, int frame,
                         std::vector<RawFrames>& frames) const {
  const size_t bytes = words * sizeof(uint32_t);
  const auto owner_of = [&, shard_servers = shard_servers_.size()](size_t at) {
    return shard_server_of(shard_of(read_at<Key>(&records[at])), shard_servers);
  };
  std::vector<size_t> sizes(frames.size());
  for (size_t at = 0; at < records.size(); at += words) sizes[owner_of(at)] += bytes;
  std::vector<char*> ends;
  for (size_t shard_server = 0; shard_server < frames.size(); ++shard_server) {
    frames[shard_server][frame].rebuild(sizes[shard_server]);
    ends.push_back(frames[shard_server][frame].data<char>());
  }
  for (size_t at = 0; at < records.size(); at += words) {
    char*& end = ends[owner_of(at)];
    copy_floats(std::exchange(end, end + bytes), &records[at], words);
  }
}

void RecordClient::fetch(std::span<const Key> keys) {
  std::vector<RawFrames> frames(shard_servers_.size());
  split({reinterpret_cast<const uint32_t*>(keys.data()), 2 * keys.size()}, 2, 0, frames);
  std::vector<int>& asked = asked_.emplace_back();
  for (int shard_server = 0; shard_server < shard_servers_.size(); ++shard_server) {
    if (frames[shard_server][0].empty()) continue;
    shard_servers_.send(shard_server, pb::TableRequest::FETCH, 0, std::move(frames[shard_server]));
    asked.push_back(shard_server);
  }
}

RowRecords RecordClient::receive() {
  rows_.clear();
  counts_.clear();
  for (const int shard_server : asked_.front()) {
    const auto append = [&](const RawFrame& frame, size_t words, std::vector<uint32_t>& all) {
      if (frame.size() % (words * sizeof(uint32_t)) != 0)
        throw failure("the server at {} sent a malformed answer",
                      shard_servers_[shard_server].address());
      const size_t count = frame.size() / sizeof(uint32_t);
      all.resize(all.size() + count);
      copy_floats(all.data() + all.size() - count, frame.data(), count);
    };
    const Packet answer = shard_servers_[shard_server].receive();
    append(answer.frames[0], row_words_, rows_);
    append(answer.frames[1], RowRecords::kCountWords, counts_);
  }
  asked_.pop_front();
  return {rows_, counts_};
}

void RecordClient::store(const RowRecords& records, uint32_t steps) {
  constexpr int kMostUnanswered = 16;  // Or a large cache would pile up in the servers' sockets.
  await_stores(kMostUnanswered);
  std::vector<RawFrames> frames(shard_servers_.size());
  split(records.rows, row_words_, 0, frames);
  split(records.counts, RowRecords::kCountWords, 1, frames);
  pb::TableRequest request;
  request.set_kind(pb::TableRequest::STORE);
  request.set_steps(steps);
  for (int shard_server = 0; shard_server < shard_servers_.size(); ++shard_server)
    shard_servers_[shard_server].send(request, std::move(frames[shard_server]));
  ++stores_;
}

void RecordClient::await_stores(int most_left) {
  for (; stores_ > most_left; --stores_) {
    for (int shard_server = 0; shard_server < shard_servers_.size(); ++shard_server)
      shard_servers_[shard_server].receive();
  }
}

}  // namespace clickmill
