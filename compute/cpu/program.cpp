#include "compute/cpu/program.h"

#include <algorithm>

namespace clickmill::cpu {
namespace {

// Lifetimes are in stage numbers. Storages that live outside the program get an empty lifetime.
std::vector<Lifetime> lifetimes_of(const Graph& graph, const std::vector<Stage>& stages) {
  std::vector<Lifetime> lives(graph.storages.size());
  const auto count = static_cast<int>(stages.size());
  for (int index = 0; index < count; ++index) {
    for (const Node& node : stages[index].nodes) {
      for (const View& view : node.outputs) {
        const Storage& storage = graph.storages[view.storage];
        if (storage.home == Home::kTemporary) lives[view.storage] = {storage.bytes(), index, index};
      }
      for (const View& view : node.inputs) {
        const Storage& storage = graph.storages[view.storage];
        if (storage.home == Home::kTemporary) lives[view.storage].last = index;
        if (storage.home == Home::kConstant || storage.lasts)
          lives[view.storage] = {storage.bytes(), 0, count};
      }
    }
  }
  return lives;
}

// Marks the storages that are made and used up within one tile, and takes them out of `lives`.
std::vector<bool> take_tile_only(const std::vector<Stage>& stages, std::vector<Lifetime>& lives) {
  std::vector<bool> tile_only(lives.size());
  for (const Stage& stage : stages) {
    for (const Node& node : stage.nodes) {
      const Tiling tiling = node.facts().tiling;
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        Lifetime& life = lives[node.outputs[i].storage];
        if (tiling.rows == 0 || !tiling.splits_output(i) || life.first != life.last) continue;
        tile_only[node.outputs[i].storage] = true;
        life = {};
      }
    }
  }
  return tile_only;
}

}  // namespace

CpuProgram::CpuProgram(const Machine& machine, Graph graph, const Parameters& parameters,
                       float* weights, float* gradients)
    : machine_(machine), addresses_(graph.storages.size()) {
  std::vector<Stage> stages;
  if (!trains(graph)) {
    for (Node& node : take_weight_work(graph))
      stages.push_back({node.facts().tiling.rows, {std::move(node)}});
  }
  weight_steps_ = stages.size();
  storages_ = graph.storages;
  std::ranges::move(fuse(graph), std::back_inserter(stages));
  std::vector<Lifetime> lives = lifetimes_of(graph, stages);
  const std::vector<bool> tile_only = take_tile_only(stages, lives);

  int64_t scratch_bytes = 1;
  for (const Stage& stage : stages) {
    const Node& first = stage.nodes[0];
    if (stage.rows > 0) {
      steps_.push_back(make_tiled_step(machine, graph, stage, tile_only));
    } else if (machine.integers && is_large_product(first) &&
               graph.storages[first.inputs[0].storage].type == DType::kFloat) {
      steps_.push_back(make_integer_step(machine, graph, first));
    } else if (std::holds_alternative<op::MatMul>(first.op)) {
      steps_.push_back(make_matmul_step(graph, first));
    } else if (is_any<op::Scatter>(first)) {
      steps_.push_back(make_scatter_step(machine, first));
    } else {
      steps_.push_back(make_list_step(machine, first));
    }
    scratch_bytes = std::max(scratch_bytes, steps_.back()->scratch_bytes());
    threads_ = std::max(threads_, steps_.back()->threads());
  }
  scratch_ = Pages(scratch_bytes);

  for (size_t id = 0; id < lives.size(); ++id) {
    if (lives[id].bytes >= 0) continue;
    varying_.emplace_back(id, Pages());
    lives[id] = {};
  }
  const MemoryPlan plan = plan_memory(lives);
  memory_ = Pages(plan.bytes);
  for (size_t id = 0; id < storages_.size(); ++id) {
    const Storage& storage = storages_[id];
    auto* address = reinterpret_cast<float*>(memory_.as<char>() + plan.offsets[id]);
    if (storage.home == Home::kParameter || storage.home == Home::kGradient) {
      address = (storage.home == Home::kParameter ? weights : gradients) +
                parameters.all()[storage.slot].offset;
    } else if (storage.home == Home::kConstant && lives[id].bytes > 0) {
      std::fill_n(address, storage.size, storage.constant);
    }
    addresses_[id] = reinterpret_cast<char*>(address);
  }
}

void CpuProgram::make_room_for(const Feed& feed) {
  int64_t rows = 1;
  for (const Storage& storage : storages_) {
    if (storage.home == Home::kInput && storage.size < 0)
      rows = std::max(rows, std::ssize(feed.inputs[storage.slot]) / -storage.bytes());
  }
  if (rows <= capacity_) return;
  capacity_ = rows + rows / 2;
  for (auto& [id, pages] : varying_) {
    pages = Pages(capacity_ * -storages_[id].bytes());
    addresses_[id] = pages.as<char>();
  }
}

void CpuProgram::run(const Feed& feed) {
  const ThreadPool::InUse in_use(machine_.pool);
  if (!varying_.empty()) make_room_for(feed);
  for (size_t id = 0; id < storages_.size(); ++id) {
    const Storage& storage = storages_[id];
    if (storage.home == Home::kInput) {
      addresses_[id] =
          reinterpret_cast<char*>(const_cast<std::byte*>(feed.inputs[storage.slot].data()));
    } else if (storage.home == Home::kOutput) {
      addresses_[id] = reinterpret_cast<char*>(feed.outputs[storage.slot].data());
    }
  }
  const Frame frame{feed, addresses_, scratch_.as<char>()};
  const bool same =
      std::exchange(weights_version_, machine_.weights_version) == machine_.weights_version;
  const auto run_steps = [&] {
    for (size_t i = same ? weight_steps_ : 0; i < steps_.size(); ++i) steps_[i]->run(frame);
  };
  threads_ == Step::Threads::kPool ? machine_.pool.standing_by(run_steps) : run_steps();
}

}  // namespace clickmill::cpu
