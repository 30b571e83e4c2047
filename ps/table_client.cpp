#include "ps/table_client.h"

#include <numeric>

#include "base/error.h"
#include "ps/sharding.h"
#include "ps/wire.h"

namespace clickmill {
namespace {

// Bfloats are converted for so many rows at a time, which then stay in the nearest cache.
constexpr size_t kConvertedAtOnce = 128;

}  // namespace

TableClient::TableClient(const ServerRoutes& routes, std::vector<Table> tables)
    : servers_(routes), tables_(std::move(tables)) {
  floats_.resize(kConvertedAtOnce * (std::ranges::max(tables_, {}, &Table::dim).dim + 1));
}

void TableClient::request(std::span<const KeySet> keys) { send(keys, std::nullopt); }

void TableClient::pull(std::span<const KeySet> keys, const Pull& pull) { send(keys, pull); }

void TableClient::send(std::span<const KeySet> keys, const std::optional<Pull>& pull) {
  for (int table = 0; table < std::ssize(keys); ++table)
    add_pull(table, keys[table], pull.has_value());
  for (ServerLink& link : servers_.links()) {
    if (pull) {
      link.request().set_count_occurrences(pull->count_occurrences);
      link.request().set_seed(pull->seed);
      link.request().set_epochs(pull->epochs);
    }
    link.send();
  }
}

void TableClient::receive(std::span<const KeySet> keys, std::span<KeyRows> rows) {
  answers_.clear();
  for (ServerLink& link : servers_.links()) answers_.push_back(link.receive());
  for (int table = 0; table < std::ssize(keys); ++table) unpack(table, keys[table], rows[table]);
}

void TableClient::push(std::span<const KeySet> keys, std::span<KeyRows> gradients,
                       float rate_scale) {
  for (int table = 0; table < std::ssize(keys); ++table)
    add_push(table, keys[table], gradients[table], rate_scale);
}

// A counting sort by shard server. It is stable, so a shard sees its keys in the same order on any
// cluster.
void TableClient::route(const KeySet& keys, Request& request) const {
  const int shard_servers = servers_.shard_servers();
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

pb::Operation TableClient::operation_on(int shard_server, int table, const Request& request) {
  const ServerLinks::Route route = servers_.route(shard_server);
  pb::Operation operation;
  operation.set_shard_server(route.shard_server);
  operation.set_table(table);
  operation.set_id(request.id);
  operation.set_bfloat(request.training && tables_[table].bfloat &&
                       !servers_.links()[route.link].shares_memory());
  return operation;
}

void TableClient::add_pull(int table, const KeySet& keys, bool training) {
  Request& request = in_flight_.emplace_back(std::exchange(spare_, {}));
  request.id = ++requests_;
  request.training = training;
  route(keys, request);
  for (int shard_server = 0; shard_server < servers_.shard_servers(); ++shard_server) {
    const std::span<const int32_t> own = request.of_shard_server(shard_server);
    pb::Operation operation = operation_on(shard_server, table, request);
    operation.set_kind(training ? pb::Operation::PULL : pb::Operation::READ);
    operation.set_bytes(own.size() * (sizeof(Key) + (training ? 1 : 0)));
    const size_t row_bytes = (tables_[table].dim + 1) * number_bytes(operation.bfloat());
    char* payload = servers_.links()[servers_.route(shard_server).link].add(
        operation, bytes_before_rows(own.size()) + own.size() * row_bytes);
    const Key* all_keys = keys.keys.data();
    for (size_t i = 0; i < own.size(); ++i) write_at(payload, i, all_keys[own[i]]);
    payload += own.size() * sizeof(Key);
    const uint8_t* occurrences = keys.occurrences.data();
    for (size_t i = 0; training && i < own.size(); ++i) write_at(payload, i, occurrences[own[i]]);
  }
}

void TableClient::unpack(int table, const KeySet& keys, KeyRows& rows) {
  const int dim = tables_[table].dim;
  const size_t width = dim + 1;
  Request request = std::move(in_flight_.front());
  in_flight_.pop_front();
  rows.resize(keys.keys.size(), dim);
  request.found.resize(keys.keys.size());
  request.found_order.resize(keys.keys.size());
  request.found_starts.assign(1, 0);
  for (int shard_server = 0; shard_server < servers_.shard_servers(); ++shard_server) {
    const std::span<const int32_t> own = request.of_shard_server(shard_server);
    const int link = servers_.route(shard_server).link;
    const auto malformed = [&] {
      return failure("the server at {} sent a malformed answer", servers_.links()[link].address());
    };
    if (answers_[link].empty() || answers_[link][0].size() < bytes_before_rows(own.size()))
      throw malformed();
    std::string_view answer = std::exchange(answers_[link], answers_[link].subspan(1))[0];
    cluster_epochs_ = std::max(cluster_epochs_, take_bytes<double>(answer));
    uint8_t* found = request.found.data();
    int32_t* positions = request.found_order.data() + request.found_starts.back();
    size_t count = 0;
    for (size_t i = 0; i < own.size(); ++i) {
      positions[count] = own[i];
      count += (found[own[i]] = answer[i]) & 1;
    }
    request.found_starts.push_back(request.found_starts.back() + count);
    answer.remove_prefix(own.size());

    const bool bfloat = operation_on(shard_server, table, request).bfloat();
    const size_t row_bytes = width * number_bytes(bfloat);
    if (answer.size() != count * row_bytes) throw malformed();
    for (size_t first = 0; first < count; first += kConvertedAtOnce) {
      const size_t some = std::min(kConvertedAtOnce, count - first);
      const char* packed = answer.data() + first * row_bytes;
      if (bfloat) from_bfloats(packed, some * width, floats_.data());
      if (bfloat) packed = reinterpret_cast<const char*>(floats_.data());
      for (size_t i = 0; i < some; ++i)
        rows.set(positions[first + i], dim, packed + i * width * sizeof(float));
    }
  }
  share_oov_rows(keys, request.found, dim, rows);
  (request.training ? unpushed_.emplace_back() : spare_) = std::move(request);
}

void TableClient::add_push(int table, const KeySet& keys, KeyRows& gradients, float rate_scale) {
  const int dim = tables_[table].dim;
  const size_t width = dim + 1;
  const Request& request = spare_ = std::move(unpushed_.front());
  unpushed_.pop_front();
  sum_into_oov_rows(keys, request.found, dim, gradients);
  for (int shard_server = 0; shard_server < servers_.shard_servers(); ++shard_server) {
    const int32_t* positions = request.found_order.data() + request.found_starts[shard_server];
    const size_t count =
        request.found_starts[shard_server + 1] - request.found_starts[shard_server];
    pb::Operation operation = operation_on(shard_server, table, request);
    const bool bfloat = operation.bfloat();
    const size_t row_bytes = width * number_bytes(bfloat);
    operation.set_kind(pb::Operation::PUSH);
    operation.set_scale(rate_scale);
    operation.set_bytes(count * row_bytes);
    char* payload = servers_.links()[servers_.route(shard_server).link].add(operation);
    for (size_t first = 0; first < count; first += kConvertedAtOnce) {
      const size_t some = std::min(kConvertedAtOnce, count - first);
      char* packed = bfloat ? reinterpret_cast<char*>(floats_.data()) : payload + first * row_bytes;
      for (size_t i = 0; i < some; ++i)
        gradients.get(positions[first + i], dim, packed + i * width * sizeof(float));
      if (bfloat) to_bfloats(floats_.data(), some * width, payload + first * row_bytes);
    }
  }
}

}  // namespace clickmill
