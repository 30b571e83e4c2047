#include "tests/cuda/stand_in/stand_in.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <stdexcept>
#include <vector>

namespace clickmill::cuda {
namespace {

void require(bool condition, const char* fault) {
  if (!condition) throw std::logic_error(fault);
}

// op(matrix) number `index`, with `rows` rows, as floats in column-major order.
std::vector<float> operand_of(const Gemm& gemm, const Gemm::Matrix& matrix, int64_t index,
                              int64_t rows, int64_t columns) {
  require(matrix.leading >= (matrix.transposed ? columns : rows), "a leading extent is too short");
  std::vector<float> values(rows * columns);
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t at =
          index * matrix.stride +
          (matrix.transposed ? column + row * matrix.leading : row + column * matrix.leading);
      values[row + column * rows] =
          gemm.operands == Gemm::Operands::kBf16
              ? fn::from_bfloat(static_cast<const uint16_t*>(matrix.address)[at])
              : static_cast<const float*>(matrix.address)[at];
    }
  }
  if (gemm.operands != Gemm::Operands::kTf32) return values;
  for (float& value : values) {
    value = std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x1000U) & ~0x1fffU);
  }
  return values;
}

void execute(const Gemm& gemm, bool /*backwards*/) {
  require(gemm.m > 0 && gemm.n > 0 && gemm.k > 0 && gemm.batch > 0, "a product is empty");
  require(gemm.c.leading >= gemm.m && !gemm.c.transposed, "a product's result has a wrong layout");
  for (int index = 0; index < gemm.batch; ++index) {
    const std::vector<float> a = operand_of(gemm, gemm.a, index, gemm.m, gemm.k);
    const std::vector<float> b = operand_of(gemm, gemm.b, index, gemm.k, gemm.n);
    for (int64_t column = 0; column < gemm.n; ++column) {
      float* c =
          static_cast<float*>(gemm.c.address) + index * gemm.c.stride + column * gemm.c.leading;
      for (int row = 0; row < gemm.m; ++row) c[row] = gemm.beta == 0 ? 0 : gemm.beta * c[row];
      for (int64_t i = 0; i < gemm.k; ++i) {
        const float factor = b[i + column * gemm.k];
        for (int row = 0; row < gemm.m; ++row) c[row] += a[row + i * gemm.m] * factor;
      }
    }
  }
}

template <class Kernel>
void execute(const Kernel& kernel, bool backwards) {
  const int blocks = blocks_of(kernel);
  require(blocks > 0, "a grid is empty");
  const auto turn = [&](int i, int count) { return backwards ? count - 1 - i : i; };
  for (int block = 0; block < blocks; ++block) {
    std::array<float, kBlockThreads> shared;
    shared.fill(NAN);
    for (int phase = 0; phase < kPhasesOf<Kernel>; ++phase) {
      for (int thread = 0; thread < kBlockThreads; ++thread) {
        run_at(kernel, {phase, turn(block, blocks), turn(thread, kBlockThreads), shared.data()});
      }
    }
  }
}

class StandIn : public Device {
 public:
  explicit StandIn(const StandInOptions& options)
      : options_(options), calls_(options.calls != nullptr ? *options.calls : own_calls_) {}

  std::string name() const override { return "stand-in GPU"; }
  bool has_bfloat() const override { return options_.has_bfloat; }
  int64_t free_bytes() const override { return options_.bytes - used_; }

  Memory allocate(int64_t bytes) override {
    return bytes > free_bytes() ? nullptr : new_memory(bytes, used_);
  }
  Memory allocate_pinned(int64_t bytes) override { return new_memory(bytes, pinned_); }

  void upload(int stream, void* to, const void* from, int64_t bytes) override {
    ++calls_.copies;
    streams_[stream].push_back(
        {[=] { std::copy_n(static_cast<const char*>(from), bytes, static_cast<char*>(to)); }});
  }
  void download(int stream, void* to, const void* from, int64_t bytes) override {
    upload(stream, to, from, bytes);
  }

  Recording record(std::span<const Launch> launches) override {
    ++calls_.recordings;
    return std::make_shared<std::vector<Launch>>(launches.begin(), launches.end());
  }

  void play(int stream, const Recording& recording) override {
    const auto* launches = static_cast<const std::vector<Launch>*>(recording.get());
    ++calls_.plays;
    calls_.launches += std::ssize(*launches);
    for (const Launch& launch : *launches) {
      const auto* gemm = std::get_if<Gemm>(&launch);
      if (gemm != nullptr && gemm->operands == Gemm::Operands::kBf16)
        calls_.bfloat_leadings.insert({gemm->a.leading, gemm->b.leading});
    }
    const auto run = [this, launches] {
      for (const Launch& launch : *launches) {
        std::visit([&](const auto& work) { execute(work, options_.backwards); }, launch);
      }
      ++plays_done_;
    };
    streams_[stream].push_back({run, plays_asked_++});
  }

  void wait(int stream) override {
    ++calls_.waits;
    while (!streams_[stream].empty()) {
      if (!options_.backwards && advance(stream)) continue;
      for (int i = 1; i <= kStreams; ++i) {
        if (advance((stream + i) % kStreams)) break;
      }
    }
  }

  // Each call lets one task run, so that a caller who polls sees the stream busy and then idle.
  bool is_idle(int stream) override {
    for (int i = 0; i < kStreams && !advance((stream + i) % kStreams);) ++i;
    return streams_[stream].empty();
  }

 private:
  struct Task {
    std::function<void()> run;
    int64_t after_plays = 0;
  };

  bool advance(int stream) {
    std::deque<Task>& tasks = streams_[stream];
    if (tasks.empty() || tasks.front().after_plays > plays_done_) return false;
    tasks.front().run();
    tasks.pop_front();
    return true;
  }

  Memory new_memory(int64_t bytes, int64_t& total) {
    ++calls_.allocations;
    total += bytes;
    auto* memory = new char[bytes];
    std::memset(memory, 0xff, bytes);
    return {memory, [&total, bytes](const char* freed) {
              total -= bytes;
              delete[] freed;
            }};
  }

  StandInOptions options_;
  DeviceCalls own_calls_;
  DeviceCalls& calls_;
  int64_t used_ = 0;
  int64_t pinned_ = 0;
  std::array<std::deque<Task>, kStreams> streams_;
  int64_t plays_asked_ = 0;
  int64_t plays_done_ = 0;
};

// As a module, it has a GPU for each letter of STAND_IN_GPUS, and tells which are opened.
std::vector<std::string> list_stand_ins() {
  const char* letters = std::getenv("STAND_IN_GPUS");
  std::vector<std::string> uuids;
  for (const char letter : std::string(letters != nullptr ? letters : ""))
    uuids.emplace_back(1, letter);
  if (uuids.empty()) throw std::runtime_error("there is no stand-in");
  return uuids;
}

std::unique_ptr<Device> open_stand_in(int gpu) {
  std::fprintf(stderr, "opened stand-in %s\n", list_stand_ins().at(gpu).c_str());
  return make_stand_in({});
}

}  // namespace

std::unique_ptr<Device> make_stand_in(const StandInOptions& options) {
  return std::make_unique<StandIn>(options);
}

extern "C" const Module kClickmillCuda = module_of(list_stand_ins, open_stand_in);

}  // namespace clickmill::cuda
