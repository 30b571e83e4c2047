#include "ps/table_client.h"

#include <numeric>

#include "base/bytes.h"
#include "base/error.h"
#include "ps/sharding.h"

namespace clickmill {

TableClient::TableClient(const ShardRoutes& routes, std::vector<int> dims)
    : shard_servers_(routes), dims_(std::move(dims)) {}

void TableClient::request(std::span<const KeySet> keys) {
  for (int table = 0; table < std::ssize(keys); ++table) send(table, keys[table], std::nullopt);
}

void TableClient::pull(std::span<const KeySet> keys, const Pull& pull) {
  for (int table = 0; table < std::ssize(keys); ++table) send(table, keys[table], pull);
}

void TableClient::receive(std::span<const KeySet> keys, std::span<KeyRows> rows) {
  for (int table = 0; table < std::ssize(keys); ++table) receive(table, keys[table], rows[table]);
}

void TableClient::push(std::span<const KeySet> keys, std::span<KeyRows> gradients,
                       float rate_scale) {
  for (int table = 0; table < std::ssize(keys); ++table)
    push(table, keys[table], gradients[table], rate_scale);
}

// A counting sort by shard server. It is stable, so a shard sees its keys in the same order on any
// cluster.
void TableClient::route(const KeySet& keys, Request& request) const {
  const int shard_servers = shard_servers_.size();
  const auto count = static_cast<int32_t>(keys.keys.size());
  request.order.resize(count);
  std::vector<int32_t>& starts = request.shard_server_starts;
  if (shard_servers == 1) {
    starts = {0, count};
    return std::iota(request.order.begin(), request.order.end(), 0);
  }
  starts.assign(shard_servers + 2, 0);
  for (const Key key : keys.keys) ++starts[shard_server_of(shard_of(key), shard_servers) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (int32_t i = 0; i < count; ++i) {
    request.order[starts[shard_server_of(shard_of(keys.keys[i]), shard_servers) + 1]++] = i;
  }
}

void TableClient::send(int table, const KeySet& keys, const std::optional<Pull>& pull) {
  Request& request = in_flight_.emplace_back(std::exchange(spare_, {}));
  request.id = ++requests_;
  route(keys, request);
  const bool training = request.training = pull.has_value();
  pb::TableRequest header;
  header.set_kind(training ? pb::TableRequest::PULL : pb::TableRequest::READ);
  header.set_id(request.id);
  header.set_table(table);
  if (pull) {
    header.set_count_occurrences(pull->count_occurrences);
    header.set_seed(pull->seed);
    header.set_epochs(pull->epochs);
  }
  for (int shard_server = 0; shard_server < shard_servers_.size(); ++shard_server) {
    const std::span<const int32_t> own = request.of_shard_server(shard_server);
    if (own.empty() && !training) continue;
    RawFrames frames = {RawFrame(own.size() * sizeof(Key)), RawFrame(training ? own.size() : 0)};
    void* sent_keys = frames[0].data();
    auto* occurrences = frames[1].data<uint8_t>();
    for (size_t i = 0; i < own.size(); ++i) {
      write_at(sent_keys, i, keys.keys[own[i]]);
      if (training) occurrences[i] = keys.occurrences[own[i]];
    }
    shard_servers_[shard_server].send(header, std::move(frames));
  }
}

void TableClient::receive(int table, const KeySet& keys, KeyRows& rows) {
  const int dim = dims_[table];
  const size_t row_bytes = (dim + 1) * sizeof(float);
  Request request = std::move(in_flight_.front());
  in_flight_.pop_front();
  rows.resize(keys.keys.size(), dim);
  request.found.resize(keys.keys.size());
  request.found_order.resize(keys.keys.size());
  request.found_starts.assign(1, 0);
  for (int shard_server = 0; shard_server < shard_servers_.size(); ++shard_server) {
    const std::span<const int32_t> own = request.of_shard_server(shard_server);
    const size_t first = request.found_starts.back();
    size_t& end = request.found_starts.emplace_back(first);
    if (own.empty() && !request.training) continue;

    const Packet answer = shard_servers_[shard_server].receive();
    const auto& [found, values] = answer.frames;
    const auto* flags = found.data<uint8_t>();
    size_t count = 0;
    for (size_t i = 0; i < own.size() && found.size() == own.size(); ++i) {
      request.found[own[i]] = flags[i];
      request.found_order[first + count] = own[i];
      count += flags[i] & 1;
    }
    pb::TableRequest header;
    if (!answer.parse(header) || found.size() != own.size() || values.size() != count * row_bytes) {
      throw failure("the server at {} sent a malformed answer",
                    shard_servers_[shard_server].address());
    }
    cluster_epochs_ = std::max(cluster_epochs_, header.epochs());
    const char* packed = values.data<char>();
    for (size_t i = 0; i < count; ++i) {
      rows.set(request.found_order[first + i], dim, packed + i * row_bytes);
    }
    end += count;
  }
  share_oov_rows(keys, request.found, dim, rows);
  (request.training ? unpushed_.emplace_back() : spare_) = std::move(request);
}

void TableClient::push(int table, const KeySet& keys, KeyRows& gradients, float rate_scale) {
  const int dim = dims_[table];
  const size_t row_bytes = (dim + 1) * sizeof(float);
  const Request& request = spare_ = std::move(unpushed_.front());
  unpushed_.pop_front();
  sum_into_oov_rows(keys, request.found, dim, gradients);
  pb::TableRequest header;
  header.set_kind(pb::TableRequest::PUSH);
  header.set_id(request.id);
  header.set_table(table);
  header.set_scale(rate_scale);
  for (int shard_server = 0; shard_server < shard_servers_.size(); ++shard_server) {
    const size_t first = request.found_starts[shard_server];
    const size_t count = request.found_starts[shard_server + 1] - first;
    RawFrames frames = {RawFrame(count * row_bytes)};
    char* packed = frames[0].data<char>();
    for (size_t i = 0; i < count; ++i) {
      gradients.get(request.found_order[first + i], dim, packed + i * row_bytes);
    }
    shard_servers_[shard_server].send(header, std::move(frames));
  }
}

}  // namespace clickmill
