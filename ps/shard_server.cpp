#include "ps/shard_server.h"

#include <algorithm>

#include <glog/logging.h>

#include "base/bytes.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

// A copy, since a frame may be unaligned.
template <class T>
std::vector<T> array_of(const RawFrame& frame) {
  std::vector<T> array(frame.size() / sizeof(T));
  std::copy_n(frame.data<char>(), array.size() * sizeof(T), reinterpret_cast<char*>(array.data()));
  return array;
}

}  // namespace

ShardServer::ShardServer(Channel channel, const TableSpec& spec, int index, int shard_servers)
    : channel_(std::move(channel)),
      spec_(spec),
      index_(index),
      shards_(shards_of(index, shard_servers)),
      table_(std::make_unique<Table>(spec)) {}

void ShardServer::serve() {
  pb::TableRequest request;
  try {
    for (;;) {
      Packet packet = channel_.receive();
      const std::lock_guard lock(mutex_);
      if (packet.parse(request)) handle(request, packet);
    }
  } catch (const zmq::error_t& error) {
    if (error.num() != ETERM) throw;
  }
}

void ShardServer::handle(const pb::TableRequest& request, Packet& packet) {
  switch (request.kind()) {
    case pb::TableRequest::READ:
    case pb::TableRequest::PULL:
      return pull(request, packet);
    case pb::TableRequest::PUSH:
      return push(request, packet);
    case pb::TableRequest::FLUSH:
      return channel_.send_to(packet.peer, request);
    case pb::TableRequest::SET_TOWER:
      return tower_.set(request.id(), packet.frames[0]);
    case pb::TableRequest::MERGE_TOWER:
    case pb::TableRequest::AVERAGE_TOWER:
      return channel_.send_to(packet.peer, request, {tower_.merge(request, packet.frames[0])});
    case pb::TableRequest::FETCH:
      return fetch(request, packet);
    case pb::TableRequest::STORE:
      table_->store({array_of<uint32_t>(packet.frames[0]), array_of<uint32_t>(packet.frames[1])},
                    request.steps());
      return channel_.send_to(packet.peer, request);
    default:
      LOG(WARNING) << "dropped a request of unknown kind " << request.kind();
  }
}

void ShardServer::pull(pb::TableRequest request, const Packet& packet) {
  const auto& [keys, occurrences] = packet.frames;
  const size_t count = keys.size() / sizeof(Key);
  const bool training = request.kind() == pb::TableRequest::PULL && occurrences.size() == count;
  const Table::Training how{occurrences.data<uint8_t>(), request.count_occurrences(),
                            request.seed()};

  Leases leases = std::exchange(spare_, {});
  leases.clear();
  leases.reserve(count);
  const size_t row_bytes = table_->width() * sizeof(float);
  RawFrames answer = {RawFrame(count)};
  // How many rows there are is not known until they are copied, and a frame cannot shrink.
  auto values = std::make_unique_for_overwrite<char[]>(count * row_bytes);
  if (!mapped_) {
    table_->lease(keys.data(), count, training ? std::optional(how) : std::nullopt,
                  answer[0].data<uint8_t>(), values.get(), leases);
  }
  const size_t rows =
      mapped_ ? read_mapped(keys, answer[0].data<uint8_t>(), values.get()) : leases.size();
  answer[1].rebuild(values.release(), rows * row_bytes,
                    [](void* sent, void* /*hint*/) { delete[] static_cast<char*>(sent); });
  request.set_epochs(epochs_ = std::max(epochs_, request.epochs()));
  channel_.send_to(packet.peer, request, std::move(answer));
  (training ? awaiting_push_[{packet.peer, request.id()}] : spare_) = std::move(leases);
}

size_t ShardServer::read_mapped(const RawFrame& keys, uint8_t* found, char* values) {
  const size_t width = table_->width();
  size_t rows = 0;
  for (size_t i = 0; i < keys.size() / sizeof(Key); ++i) {
    const float* row = mapped_->find(read_at<Key>(keys.data(), i));
    found[i] = row != nullptr ? 1 : 0;
    if (row != nullptr) copy_floats(values + rows++ * width * sizeof(float), row, width);
  }
  return rows;
}

void ShardServer::push(const pb::TableRequest& request, const Packet& packet) {
  auto pulled = awaiting_push_.extract({packet.peer, request.id()});
  const RawFrame& gradients = packet.frames[0];
  if (!pulled || gradients.size() != pulled.mapped().size() * table_->width() * sizeof(float)) {
    LOG(WARNING) << "dropped push " << request.id() << ", which matches no pull";
    return;
  }
  table_->update(pulled.mapped(), gradients.data(), request.scale());
  spare_ = std::move(pulled.mapped());
}

void ShardServer::fetch(const pb::TableRequest& request, const Packet& packet) {
  std::vector<uint32_t> rows;
  std::vector<uint32_t> counts;
  table_->fetch(array_of<Key>(packet.frames[0]), rows, counts);
  channel_.send_to(packet.peer, request, {RawFrame(bytes_of(rows)), RawFrame(bytes_of(counts))});
}

pb::Reply ShardServer::save(const Path& checkpoint_folder) {
  const std::lock_guard lock(mutex_);
  ExtentWriter file(table_file(checkpoint_folder, index_));
  pb::Reply reply;
  for (pb::SavedShard& shard : table_->save(shards_, file)) *reply.add_shards() = std::move(shard);
  file.finish();
  reply.set_evicted(table_->evicted() - std::exchange(evictions_reported_, table_->evicted()));
  return reply;
}

pb::Reply ShardServer::load(const std::shared_ptr<const Checkpoint>& checkpoint,
                            const pb::Load& command) {
  const std::lock_guard lock(mutex_);
  awaiting_push_.clear();
  table_ = std::make_unique<Table>(spec_);
  evictions_reported_ = 0;
  mapped_.reset();
  pb::Reply reply;
  if (command.only_scoring()) {
    mapped_.emplace(checkpoint);
    // Verify now, so that damage is reported with its file and not as a shard server's death.
    mapped_->verify(shards_.first, shards_.end);
  } else {
    reply.set_expired(
        table_->load(shards_, *checkpoint, {command.keep_state(), command.as_start()}));
  }
  return reply;
}

}  // namespace clickmill
