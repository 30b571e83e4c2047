#include "compute/cuda/program.h"

#include <algorithm>
#include <cstring>

#include <glog/logging.h>

#include "base/error.h"
#include "compute/cuda/lowering.h"

namespace clickmill::cuda {
namespace {

// As cudaMalloc's. cuBLAS picks its kernels by how the operands are aligned.
constexpr int64_t kAlignment = 256;

// A block starts with the update's arguments, and the keys of the random streams follow.
constexpr int64_t kRandomKeysOffset = round_up(sizeof(UpdateArguments), sizeof(uint64_t));

// A key for each cell and an OOV key for each field. Only lists can bring more.
int64_t usual_capacity(const Graph& graph) {
  int64_t rows = 0;
  for (const Node& node : graph.nodes) {
    if (!std::holds_alternative<op::Gather>(node.op)) continue;
    const Shape& cells = node.outputs[0].shape;
    rows = std::max(rows, (cells[0] + 1) * cells[1]);
  }
  return rows;
}

MemoryPlan plan_temporaries(const Schedule& needs) {
  std::vector<Lifetime> lives = needs.lifetimes();
  for (size_t id = 0; id < lives.size(); ++id) {
    lives[id].bytes = round_up(lives[id].bytes, kAlignment);
    const Home home = needs.storage_of(id).home;
    if (home != Home::kTemporary && home != Home::kConstant) lives[id] = {};
  }
  return plan_memory(lives);
}

}  // namespace

Device::Memory allocate_or_refuse(Device& device, int64_t bytes) {
  Device::Memory memory = device.allocate(std::max(bytes, kAlignment));
  if (memory) return memory;
  throw bad_input(
      "the model is too large for the {}: it needs {} MiB more, and {} MiB are free; lower "
      "train.batch or the model's sizes",
      device.name(), (bytes >> 20) + 1, device.free_bytes() >> 20);
}

int64_t CudaProgram::Transfer::bytes(const Feed& feed) const {
  if (storage.size >= 0) return storage.bytes();
  return static_cast<int64_t>(storage.home == Home::kInput
                                  ? feed.inputs[storage.slot].size_bytes()
                                  : feed.outputs[storage.slot].size_bytes());
}

CudaProgram::CudaProgram(const Machine& machine, Graph graph, bool updates)
    : machine_(machine), graph_(std::move(graph)), updates_(updates) {
  build(usual_capacity(graph_));
}

CudaProgram::~CudaProgram() { machine_.wait_quietly(); }

// Sets the offsets of the inputs and outputs that are used, and returns the size of a block.
int64_t CudaProgram::place_transfers(const Schedule& needs, std::vector<int64_t>& offsets) {
  int64_t end = kRandomKeysOffset + random_streams_ * int64_t{sizeof(uint64_t)};
  const auto place = [&](std::vector<Transfer>& transfers, Home home, bool varying) {
    for (size_t id = 0; id < graph_.storages.size(); ++id) {
      const Storage& storage = graph_.storages[id];
      const Lifetime& life = needs.lifetimes()[id];
      if (storage.home != home || (storage.size < 0) != varying) continue;
      if (life.last < life.first || life.bytes == 0) continue;
      offsets[id] = round_up(end, kAlignment);
      end = offsets[id] + life.bytes;
      transfers.push_back({storage, offsets[id]});
    }
  };
  inputs_.clear();
  outputs_.clear();
  place(inputs_, Home::kInput, false);
  fixed_bytes_ = end;
  place(inputs_, Home::kInput, true);
  place(outputs_, Home::kOutput, false);
  place(outputs_, Home::kOutput, true);
  return end;
}

void CudaProgram::build(int64_t capacity) {
  Device& device = machine_.device;
  Schedule needs(graph_, capacity, nullptr);
  lower(needs, machine_.tf32);
  capacity_ = capacity;
  random_streams_ = needs.random_streams();
  MemoryPlan plan = plan_temporaries(needs);
  const int64_t block_bytes = place_transfers(needs, plan.offsets);

  streams_ = {};
  memory_.reset();  // First, so that the old and the new need not fit together.
  const auto table_bytes = static_cast<int64_t>(needs.tables().size() * sizeof(int));
  memory_ = allocate_or_refuse(device, plan.bytes + table_bytes);
  char* tables = memory_.get() + plan.bytes;
  if (table_bytes > 0) device.upload(0, tables, needs.tables().data(), table_bytes);
  device.wait(0);

  for (StreamState& state : streams_) {
    state.on_device = allocate_or_refuse(device, block_bytes);
    state.on_host = device.allocate_pinned(block_bytes);
    char* block = state.on_device.get();
    Addresses addresses{{}, tables, block + kRandomKeysOffset};
    for (size_t id = 0; id < plan.offsets.size(); ++id) {
      const Storage storage = needs.storage_of(id);
      const bool transferred = storage.home == Home::kInput || storage.home == Home::kOutput;
      char* address = (transferred ? block : memory_.get()) + plan.offsets[id];
      if (storage.home == Home::kParameter || storage.home == Home::kGradient) {
        float* arena =
            storage.home == Home::kParameter ? machine_.arenas.weights : machine_.arenas.gradients;
        address = reinterpret_cast<char*>(arena + machine_.parameters.all()[storage.slot].offset);
      }
      addresses.buffers.push_back(address);
    }
    Schedule schedule(graph_, capacity, &addresses);
    lower(schedule, machine_.tf32);
    UpdateKernel update = machine_.arenas;
    update.arguments = reinterpret_cast<const UpdateArguments*>(block);
    std::vector<Launch> launches = schedule.launches();
    if (updates_ && update.size > 0) launches.emplace_back(update);
    state.recording = device.record(launches);
  }
}

void CudaProgram::start(const Feed& feed, const std::optional<fn::Update>& step) {
  CHECK_LT(started_ - finished_, Device::kStepStreams);
  int64_t rows = 0;
  for (const Transfer& input : inputs_) {
    if (input.storage.size < 0) rows = std::max(rows, input.bytes(feed) / -input.storage.bytes());
  }
  if (rows > capacity_) {
    for (int stream = 0; stream < Device::kStepStreams; ++stream) deliver(stream);
    build(rows + rows / 2);
  }
  Device& device = machine_.device;
  const auto stream = static_cast<int>(started_++ % Device::kStepStreams);
  StreamState& state = streams_[stream];
  char* on_host = state.on_host.get();
  char* on_device = state.on_device.get();

  const UpdateArguments arguments{step.has_value(), step.value_or(fn::Update())};
  std::memcpy(on_host, &arguments, sizeof(arguments));
  for (int i = 0; i < random_streams_; ++i) {
    reinterpret_cast<uint64_t*>(on_host + kRandomKeysOffset)[i] = feed.random_key(i);
  }
  for (const Transfer& input : inputs_) {
    const int64_t bytes = input.bytes(feed);
    std::memcpy(on_host + input.offset, feed.inputs[input.storage.slot].data(), bytes);
    if (input.offset < fixed_bytes_) continue;
    device.upload(stream, on_device + input.offset, on_host + input.offset, bytes);
  }
  device.upload(stream, on_device, on_host, fixed_bytes_);
  device.play(stream, state.recording);
  for (const Transfer& output : outputs_) {
    device.download(stream, on_host + output.offset, on_device + output.offset, output.bytes(feed));
  }
  state.feed = feed;
  state.undelivered = true;
}

void CudaProgram::deliver(int stream) {
  StreamState& state = streams_[stream];
  if (!std::exchange(state.undelivered, false)) return;
  machine_.device.wait(stream);
  for (const Transfer& output : outputs_) {
    std::memcpy(state.feed.outputs[output.storage.slot].data(), state.on_host.get() + output.offset,
                output.bytes(state.feed));
  }
}

void CudaProgram::finish() {
  CHECK_LT(finished_, started_);
  deliver(static_cast<int>(finished_++ % Device::kStepStreams));
}

void CudaProgram::run(const Feed& feed) {
  start(feed, std::nullopt);
  finish();
}

}  // namespace clickmill::cuda
