#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "compute/backend.h"
#include "compute/cuda/device.h"
#include "compute/cuda/schedule.h"

namespace clickmill::cuda {

// Throws an Error that says what to lower if the device has no room.
Device::Memory allocate_or_refuse(Device& device, int64_t bytes);

// What the programs of one tower share.
struct Machine {
  Device& device;
  Parameters parameters;
  UpdateKernel arenas;  // The arenas' addresses. Each program adds its own `arguments`.
  bool tf32;

  void wait() const {
    for (int stream = 0; stream < Device::kStreams; ++stream) device.wait(stream);
  }
  // For a destructor, whose memory must not be freed while the device uses it.
  void wait_quietly() const {
    try {
      wait();
    } catch (const std::runtime_error&) {
      // A device that has failed runs nothing more, and its failure is already on its way up.
    }
  }
};

// A step is an upload, one recording and a download, on one stream. Steps take the streams in turn,
// each with inputs and outputs of its own, so that one's copies overlap with another's kernels.
class CudaProgram : public Program {
 public:
  // With `updates`, the recording ends with the update of the weights.
  CudaProgram(const Machine& machine, Graph graph, bool updates);
  ~CudaProgram() override;

  void run(const Feed& feed) override;
  // As Backend's, but `step` is taken only if the program updates.
  void start(const Feed& feed, const std::optional<fn::Update>& step);
  void finish();
  bool updates() const { return updates_; }

 private:
  // An input or an output, and where it lies in a stream's block of memory, on the host and the
  // device alike.
  struct Transfer {
    Storage storage;
    int64_t offset;

    int64_t bytes(const Feed& feed) const;
  };

  struct StreamState {
    Device::Memory on_host;
    Device::Memory on_device;
    Device::Recording recording;
    Feed feed;
    bool undelivered = false;
  };

  void build(int64_t capacity);
  int64_t place_transfers(const Schedule& needs, std::vector<int64_t>& offsets);
  void deliver(int stream);

  const Machine& machine_;
  Graph graph_;
  bool updates_;
  int64_t capacity_ = 0;  // In rows of a varying tensor.
  int random_streams_ = 0;
  int64_t fixed_bytes_ = 0;  // The start of a block, which one copy uploads.
  std::vector<Transfer> inputs_;
  std::vector<Transfer> outputs_;
  Device::Memory memory_;  // The temporaries, and then the tables.
  std::array<StreamState, Device::kStepStreams> streams_;
  int64_t started_ = 0;
  int64_t finished_ = 0;
};

}  // namespace clickmill::cuda
