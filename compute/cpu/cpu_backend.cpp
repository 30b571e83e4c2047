#include "compute/cpu/cpu_backend.h"

#include <algorithm>
#include <array>

#include "compute/cpu/merge_buffer.h"
#include "compute/cpu/program.h"

namespace clickmill::cpu {
namespace {

class CpuBackend : public Backend {
 public:
  CpuBackend(const Parameters& parameters, const Options& options)
      : parameters_(parameters),
        machine_{ThreadPool(options.threads, parameters.arena_size() > kLightTower),
                 options.kernels} {
    using Precision = ComputeSettings::Precision;
    const bool automatic = options.precision == Precision::kAuto;
    bfloat_ = options.precision == Precision::kBf16 || (automatic && options.matrix_unit);
    machine_.byte_gradients =
        options.precision == Precision::kInt8 || (automatic && integer_pays(*options.kernels));
    machine_.integers = options.precision == Precision::kInt16 || machine_.byte_gradients;
    for (Pages& pages : arenas_) {
      pages = Pages((parameters.arena_size() + kStagger * kArenas) * sizeof(float));
    }
  }

  std::unique_ptr<Program> compile(Graph graph) override {
    if (trains(graph)) machine_.pool.flush_denormals();
    const ThreadPool::InUse in_use(machine_.pool);
    // If both bfloat and integers are on, only a recurrence's own products use integers.
    const bool integers = machine_.integers && !bfloat_;
    if (!trains(graph)) fold_scales(graph);
    tile_products(graph, integers);
    if (integers) multiply_pairs_as_made(graph);
    repeat_outer_products(graph);
    join_index_adds(graph, Tile::kMostOperands);
    if (bfloat_) lower_precision(graph);
    return std::make_unique<CpuProgram>(machine_, std::move(graph), parameters_,
                                        at(Arena::kWeights), at(Arena::kGradients));
  }

  void update(const fn::Update& step) override {
    ++machine_.weights_version;
    const int64_t size = parameters_.trained_size();
    for (int64_t i = size; i < parameters_.arena_size(); ++i) {
      at(Arena::kWeights)[i] =
          step.statistic_step(at(Arena::kWeights)[i], at(Arena::kGradients)[i]);
    }
    const int64_t parts = machine_.pool.parts_for(size * kArenas * bytes_of_one(DType::kFloat));
    machine_.pool.run(parts, [&](int64_t part, int /*thread*/) {
      // The same share of every matrix, so that a thread keeps to the rows whose gradients it made.
      for (const Parameter& parameter : parameters_.all()) {
        if (parameter.statistic) continue;
        const int64_t lines = ceil_div(size_of(parameter.shape), Parameters::kLineFloats);
        const auto start = [&](int64_t of) {
          return parameter.offset + part_start(lines, of, parts) * Parameters::kLineFloats;
        };
        const int64_t first = start(part);
        machine_.kernels->update(step, start(part + 1) - first, at(Arena::kWeights) + first,
                                 at(Arena::kAdamMeans) + first, at(Arena::kAdamSquares) + first,
                                 at(Arena::kGradients) + first);
      }
    });
  }

  void read(Arena arena, int64_t offset, std::span<float> values) const override {
    std::copy_n(at(arena) + offset, values.size(), values.begin());
  }

  void write(Arena arena, int64_t offset, std::span<const float> values) override {
    ++machine_.weights_version;
    std::ranges::copy(values, at(arena) + offset);
  }

  std::unique_ptr<MergeBuffer> make_merge_buffer() override {
    return std::make_unique<CpuMergeBuffer>(machine_, parameters_, at(Arena::kWeights));
  }

 private:
  // A tower with at most this many weights leaves its cores to the reader.
  static constexpr int64_t kLightTower = 1 << 16;
  // Arenas that began at the same offset within a page would compete for cache sets in every
  // update.
  static constexpr int64_t kStagger = 272;

  float* at(Arena arena) const {
    const auto index = static_cast<int>(arena);
    return arenas_[index].as<float>() + index * kStagger;
  }

  Parameters parameters_;
  Machine machine_;
  bool bfloat_;
  std::array<Pages, kArenas> arenas_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Parameters& parameters, const Options& options) {
  return std::make_unique<CpuBackend>(parameters, options);
}

}  // namespace clickmill::cpu
