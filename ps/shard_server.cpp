#include "ps/shard_server.h"

#include <glog/logging.h>

#include "ps/wire.h"
#include "store/model_folder.h"

namespace clickmill {
namespace {

// Bfloats are converted for so many rows at a time, which then stay in the cache.
constexpr size_t kRowsAtOnce = 1024;

}  // namespace

ShardServer::ShardServer(std::vector<TableSpec> specs, int index, int shard_servers)
    : specs_(std::move(specs)),
      index_(index),
      shards_(shards_of(index, shard_servers)),
      tables_(specs_.begin(), specs_.end()) {}

size_t ShardServer::apply(const pb::TableRequest& request, const pb::Operation& operation,
                          std::string_view payload, std::span<char> room) {
  switch (operation.table() < tables_.size() ? operation.kind() : -1) {
    case pb::Operation::READ:
    case pb::Operation::PULL:
      return pull(request, operation, payload, room);
    case pb::Operation::PUSH:
      push(request.client(), operation, payload);
      return 0;
    case pb::Operation::SET_TOWER:
      tower_.set(operation.id(), payload);
      return 0;
    case pb::Operation::MERGE_TOWER:
    case pb::Operation::AVERAGE_TOWER:
      return tower_.merge(operation, payload).copy(room.data(), room.size());
    default:
      LOG(WARNING) << "dropped an operation of unknown kind or table";
      return 0;
  }
}

size_t ShardServer::pull(const pb::TableRequest& request, const pb::Operation& operation,
                         std::string_view payload, std::span<char> room) {
  const bool training = operation.kind() == pb::Operation::PULL;
  const size_t count = payload.size() / (sizeof(Key) + (training ? 1 : 0));
  Table& table = tables_[operation.table()];
  const size_t width = table.width();
  const bool bfloat = operation.bfloat() && !mapped_;
  const size_t row_bytes = width * number_bytes(bfloat);
  if (bytes_before_rows(count) + count * row_bytes > room.size()) return 0;
  write_at(room.data(), 0, epochs_ = std::max(epochs_, request.epochs()));
  auto* found = reinterpret_cast<uint8_t*>(room.data() + sizeof(double));
  char* values = room.data() + bytes_before_rows(count);
  if (mapped_) {
    return bytes_before_rows(count) + row_bytes * read_mapped(static_cast<int>(operation.table()),
                                                              payload.data(), count, found, values);
  }

  Leases leases = std::exchange(spare_, {});
  leases.clear();
  leases.reserve(count);
  if (bfloat) floats_.resize(std::max(floats_.size(), kRowsAtOnce * width));
  const auto* occurrences = reinterpret_cast<const uint8_t*>(payload.data() + count * sizeof(Key));
  for (size_t first = 0, step = bfloat ? kRowsAtOnce : count; first < count; first += step) {
    const Table::Training how{occurrences + first, request.count_occurrences(), request.seed()};
    const size_t before = leases.size();
    table.lease(payload.data() + first * sizeof(Key), std::min(step, count - first),
                training ? std::optional(how) : std::nullopt, found + first,
                bfloat ? static_cast<void*>(floats_.data()) : values, leases);
    if (bfloat)
      to_bfloats(floats_.data(), (leases.size() - before) * width, values + before * row_bytes);
  }
  const size_t rows = leases.size();
  (training ? awaiting_push_[{request.client(), operation.id()}] : spare_) = std::move(leases);
  return bytes_before_rows(count) + rows * row_bytes;
}

size_t ShardServer::read_mapped(int table, const char* keys, size_t count, uint8_t* found,
                                char* values) {
  const size_t width = tables_[table].width();
  size_t rows = 0;
  mapped_->find(table, keys, count, [&](size_t i, const float* row) {
    found[i] = row != nullptr ? 1 : 0;
    if (row != nullptr) copy_floats(values + rows++ * width * sizeof(float), row, width);
  });
  return rows;
}

void ShardServer::push(uint64_t client, const pb::Operation& operation,
                       std::string_view gradients) {
  auto pulled = awaiting_push_.extract({client, operation.id()});
  Table& table = tables_[operation.table()];
  const size_t row_bytes = table.width() * number_bytes(operation.bfloat());
  if (!pulled || gradients.size() != pulled.mapped().size() * row_bytes) {
    LOG(WARNING) << "dropped push " << operation.id() << ", which matches no pull";
    return;
  }
  const std::span<const Table::Lease> leases = pulled.mapped();
  table.advance_clock();
  if (!operation.bfloat()) table.update(leases, gradients.data(), operation.scale());
  for (size_t first = 0; operation.bfloat() && first < leases.size(); first += kRowsAtOnce) {
    const size_t count = std::min(kRowsAtOnce, leases.size() - first);
    floats_.resize(std::max(floats_.size(), count * table.width()));
    from_bfloats(gradients.data() + first * row_bytes, count * table.width(), floats_.data());
    table.update(leases.subspan(first, count), floats_.data(), operation.scale());
  }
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
