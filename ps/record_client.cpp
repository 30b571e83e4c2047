#include "ps/record_client.h"

#include <cstring>

#include "base/error.h"
#include "ps/sharding.h"

namespace clickmill {

RecordClient::RecordClient(const LaneRoutes& routes, int dim)
    : lanes_(routes), row_words_(RowRecords::row_words(dim)) {}

// Gives each lane its own records, as frame number `frame`.
void RecordClient::split(std::span<const uint32_t> records, size_t words, int frame,
                         std::vector<RawFrames>& frames) const {
  const size_t bytes = words * sizeof(uint32_t);
  const auto lane_at = [&, lanes = lanes_.size()](size_t at) {
    return lane_of(shard_of(read_at<Key>(&records[at])), lanes);
  };
  std::vector<size_t> sizes(frames.size());
  for (size_t at = 0; at < records.size(); at += words) sizes[lane_at(at)] += bytes;
  std::vector<char*> ends;
  for (size_t lane = 0; lane < frames.size(); ++lane) {
    frames[lane][frame].rebuild(sizes[lane]);
    ends.push_back(frames[lane][frame].data<char>());
  }
  for (size_t at = 0; at < records.size(); at += words) {
    char*& end = ends[lane_at(at)];
    copy_floats(std::exchange(end, end + bytes), &records[at], words);
  }
}

void RecordClient::fetch(std::span<const Key> keys) {
  std::vector<RawFrames> frames(lanes_.size());
  split({reinterpret_cast<const uint32_t*>(keys.data()), 2 * keys.size()}, 2, 0, frames);
  std::vector<int>& asked = asked_.emplace_back();
  for (int lane = 0; lane < lanes_.size(); ++lane) {
    if (frames[lane][0].empty()) continue;
    lanes_.send(lane, pb::TableRequest::FETCH, 0, std::move(frames[lane]));
    asked.push_back(lane);
  }
}

RowRecords RecordClient::receive() {
  rows_.clear();
  counts_.clear();
  for (const int lane : asked_.front()) {
    const auto append = [&](const RawFrame& frame, size_t words, std::vector<uint32_t>& all) {
      if (frame.size() % (words * sizeof(uint32_t)) != 0)
        throw failure("the server at {} sent a malformed answer", lanes_[lane].address());
      const size_t count = frame.size() / sizeof(uint32_t);
      all.resize(all.size() + count);
      copy_floats(all.data() + all.size() - count, frame.data(), count);
    };
    const Packet answer = lanes_[lane].receive();
    append(answer.frames[0], row_words_, rows_);
    append(answer.frames[1], RowRecords::kCountWords, counts_);
  }
  asked_.pop_front();
  return {rows_, counts_};
}

void RecordClient::store(const RowRecords& records, uint32_t steps) {
  constexpr int kMostUnanswered = 16;  // Or a large cache would pile up in the servers' sockets.
  await_stores(kMostUnanswered);
  std::vector<RawFrames> frames(lanes_.size());
  split(records.rows, row_words_, 0, frames);
  split(records.counts, RowRecords::kCountWords, 1, frames);
  pb::TableRequest request;
  request.set_kind(pb::TableRequest::STORE);
  request.set_steps(steps);
  for (int lane = 0; lane < lanes_.size(); ++lane)
    lanes_[lane].send(request, std::move(frames[lane]));
  ++stores_;
}

void RecordClient::await_stores(int most_left) {
  for (; stores_ > most_left; --stores_) {
    for (int lane = 0; lane < lanes_.size(); ++lane) lanes_[lane].receive();
  }
}

}  // namespace clickmill
