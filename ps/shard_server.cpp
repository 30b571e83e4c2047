#include "ps/shard_server.h"

#include <glog/logging.h>

#include "base/bytes.h"
#include "store/model_folder.h"

namespace clickmill {

ShardServer::ShardServer(Channel channel, std::vector<TableSpec> specs, int index,
                         int shard_servers)
    : channel_(std::move(channel)),
      specs_(std::move(specs)),
      index_(index),
      shards_(shards_of(index, shard_servers)),
      tables_(specs_.begin(), specs_.end()) {}

void ShardServer::serve() {
  pb::TableRequest request;
  try {
    for (;;) {
      Packet packet = channel_.receive();
      const std::lock_guard lock(mutex_);
      if (packet.parse(request) && request.table() < tables_.size()) handle(request, packet);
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
  Table& table = tables_[request.table()];
  const size_t row_bytes = table.width() * sizeof(float);
  RawFrames answer = {RawFrame(count)};
  // How many rows there are is not known until they are copied, and a frame cannot shrink.
  auto values = std::make_unique_for_overwrite<char[]>(count * row_bytes);

  if (!mapped_) {
    table.lease(keys.data(), count, training ? std::optional(how) : std::nullopt,
                answer[0].data<uint8_t>(), values.get(), leases);
  }
  const size_t rows = mapped_ ? read_mapped(static_cast<int>(request.table()), keys,
                                            answer[0].data<uint8_t>(), values.get())
                              : leases.size();
  answer[1].rebuild(values.release(), rows * row_bytes,
                    [](void* sent, void* /*hint*/) { delete[] static_cast<char*>(sent); });
  request.set_epochs(epochs_ = std::max(epochs_, request.epochs()));
  channel_.send_to(packet.peer, request, std::move(answer));
  (training ? awaiting_push_[{packet.peer, request.id()}] : spare_) = std::move(leases);
}

size_t ShardServer::read_mapped(int table, const RawFrame& keys, uint8_t* found, char* values) {
  const size_t width = tables_[table].width();
  size_t rows = 0;
  mapped_->find(table, keys.data(), keys.size() / sizeof(Key), [&](size_t i, const float* row) {
    found[i] = row != nullptr ? 1 : 0;
    if (row != nullptr) copy_floats(values + rows++ * width * sizeof(float), row, width);
  });
  return rows;
}

void ShardServer::push(const pb::TableRequest& request, const Packet& packet) {
  auto pulled = awaiting_push_.extract({packet.peer, request.id()});
  const RawFrame& gradients = packet.frames[0];
  Table& table = tables_[request.table()];
  if (!pulled || gradients.size() != pulled.mapped().size() * table.width() * sizeof(float)) {
    LOG(WARNING) << "dropped push " << request.id() << ", which matches no pull";
    return;
  }
  table.update(pulled.mapped(), gradients.data(), request.scale());
  spare_ = std::move(pulled.mapped());
}

void ShardServer::start_epoch(uint32_t epochs_done) {
  const std::lock_guard lock(mutex_);
  for (Table& table : tables_) table.start_epoch(epochs_done);
}

void ShardServer::preset(const pb::PresetRows& rows) {
  const std::lock_guard lock(mutex_);
  Table& table = tables_.at(rows.table());
  for (int i = 0; i < rows.keys_size(); ++i) {
    const int shard = shard_of(rows.keys(i));
    if (shard >= shards_.first && shard < shards_.end)
      table.preset(rows.keys(i), rows.embeddings().data() + i * (table.width() - 1));
  }
}

pb::Reply ShardServer::save(const Path& checkpoint_folder) {
  const std::lock_guard lock(mutex_);
  ExtentWriter file(table_file(checkpoint_folder, index_));
  pb::Reply reply;
  uint64_t evicted = 0;
  for (const Table& table : tables_) {
    for (pb::SavedShard& shard : table.save(shards_, file)) *reply.add_shards() = std::move(shard);
    evicted += table.evicted();
  }
  file.finish();
  reply.set_evicted(evicted - std::exchange(evictions_reported_, evicted));
  return reply;
}

pb::Reply ShardServer::load(const std::shared_ptr<const Checkpoint>& checkpoint,
                            const pb::Load& command) {
  const std::lock_guard lock(mutex_);
  if (command.average()) {
    for (Table& table : tables_) table.average_with(shards_, *checkpoint);
    return {};
  }
  awaiting_push_.clear();
  tables_.clear();
  for (const TableSpec& spec : specs_) tables_.emplace_back(spec);
  evictions_reported_ = 0;
  mapped_.reset();
  pb::Reply reply;
  if (command.only_scoring()) {
    mapped_.emplace(checkpoint);
    // Verify now, so that damage is reported with its file and not as a shard server's death.
    mapped_->verify(shards_.first, shards_.end);
  } else {
    const Table::Loading how{command.keep_state(), command.as_start()};
    for (Table& table : tables_)
      reply.set_expired(reply.expired() + table.load(shards_, *checkpoint, how));
  }
  return reply;
}

}  // namespace clickmill
