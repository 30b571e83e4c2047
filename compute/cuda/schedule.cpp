#include "compute/cuda/schedule.h"

#include <algorithm>
#include <set>

#include <glog/logging.h>

#include "base/error.h"

namespace clickmill::cuda {
namespace {

// What launches point at while there are no addresses. It is not null, which means "absent".
char* nowhere() {
  alignas(uint64_t) static char place;
  return &place;
}

// False if the kernel has no room for it.
bool add_job(FusedKernel& kernel, Job job, const Expression& expression) {
  if (kernel.job_count == FusedKernel::kMostJobs ||
      kernel.term_count + expression.terms.size() > FusedKernel::kMostTerms ||
      kernel.operand_count + expression.operands.size() > FusedKernel::kMostOperands) {
    return false;
  }
  job.first_term = kernel.term_count;
  job.term_count = expression.terms.size();
  job.first_operand = kernel.operand_count;
  for (const Term& term : expression.terms) kernel.terms[kernel.term_count++] = term;
  for (const Operand& each : expression.operands) kernel.operands[kernel.operand_count++] = each;
  kernel.first_blocks[kernel.job_count + 1] = kernel.blocks() + job.blocks();
  kernel.jobs[kernel.job_count++] = job;
  return true;
}

// A storage that is seen with rows of two lengths cannot be padded for both.
std::vector<Schedule::Padding> paddings_of(const Graph& graph) {
  constexpr int kAlignedElements = 8;
  std::vector<std::set<int64_t>> row_lengths(graph.storages.size());
  for (const Node& node : graph.nodes) {
    if (is_any<op::Bilinear>(node))
      row_lengths[node.outputs[0].storage].insert(size_of(node.outputs[0].shape, 1));
    if (!is_any<op::MatMul>(node)) continue;
    for (const View& input : node.inputs) row_lengths[input.storage].insert(input.shape[1]);
  }
  std::vector<Schedule::Padding> paddings(graph.storages.size());
  for (size_t id = 0; id < paddings.size(); ++id) {
    if (graph.storages[id].type != DType::kBfloat || row_lengths[id].size() != 1) continue;
    const int columns = checked_size(*row_lengths[id].begin());
    paddings[id] = {columns, static_cast<int>(round_up(columns, kAlignedElements)) - columns};
  }
  return paddings;
}

}  // namespace

int checked_size(int64_t elements) {
  if (elements > kMostElements) {
    throw bad_input(
        "the model is too large for a GPU: one tensor has {} numbers, and the limit is {}; lower "
        "train.batch or the model's sizes",
        elements, kMostElements);
  }
  return static_cast<int>(elements);
}

Schedule::Schedule(const Graph& graph, int64_t capacity, const Addresses* addresses)
    : graph_(graph), capacity_(capacity), addresses_(addresses), paddings_(paddings_of(graph)) {
  for (const Storage& storage : graph.storages) {
    const Padding& padding = paddings_[lifetimes_.size()];
    int64_t size = storage.size < 0 ? -storage.size * capacity : storage.size;
    size += size / padding.columns * padding.unused;
    lifetimes_.push_back({checked_size(size) * bytes_of_one(storage.type)});
  }
}

char* Schedule::use(size_t buffer) {
  stage_buffers_.push_back(buffer);
  return addresses_ != nullptr ? addresses_->buffers[buffer] : nowhere();
}

const int* Schedule::table(const std::vector<int>& numbers) {
  const size_t first = tables_.size();
  tables_.insert(tables_.end(), numbers.begin(), numbers.end());
  return reinterpret_cast<int*>(addresses_ != nullptr ? addresses_->tables + first * sizeof(int)
                                                      : nowhere());
}

uint64_t* Schedule::random_key(int stream) {
  random_streams_ = std::max(random_streams_, stream + 1);
  return reinterpret_cast<uint64_t*>(
      addresses_ != nullptr ? addresses_->random_keys + stream * sizeof(uint64_t) : nowhere());
}

void Schedule::add(const Launch& launch) {
  // CUDA refuses a grid of no blocks.
  const auto has_work = []<class Kernel>(const Kernel& kernel) {
    if constexpr (std::is_same_v<Kernel, Gemm>) {
      return true;
    } else {
      return blocks_of(kernel) > 0;
    }
  };
  if (std::visit(has_work, launch)) stage_.emplace_back(launch);
}

void Schedule::add(const Job& job, const Expression& expression) {
  if (job.blocks() > 0) stage_.emplace_back(std::pair(job, expression));
}

void Schedule::end_stage() {
  ready_.resize(lifetimes_.size());
  int first = 0;
  for (const size_t buffer : stage_buffers_) first = std::max(first, ready_[buffer]);
  const int end = first + static_cast<int>(stage_.size());
  for (const size_t buffer : stage_buffers_) {
    Lifetime& life = lifetimes_[buffer];
    const Home home = storage_of(buffer).home;
    if (life.last < life.first && home != Home::kInput && home != Home::kParameter) {
      life.first = first;
      ready_[buffer] = end;
    }
    life.last = std::max({life.last, first, end - 1});
  }
  turns_.resize(std::max<size_t>(turns_.size(), end));
  for (Work& work : stage_) turns_[first++].push_back(std::move(work));
  stage_.clear();
  stage_buffers_.clear();
}

std::vector<Launch> Schedule::launches() const {
  std::vector<Launch> launches;
  for (const std::vector<Work>& turn : turns_) {
    FusedKernel fused;
    for (const Work& work : turn) {
      if (const auto* launch = std::get_if<Launch>(&work)) {
        launches.push_back(*launch);
        continue;
      }
      const auto& [job, expression] = std::get<1>(work);
      if (add_job(fused, job, expression)) continue;
      launches.emplace_back(std::exchange(fused, FusedKernel()));
      CHECK(add_job(fused, job, expression));
    }
    if (fused.job_count > 0) launches.emplace_back(fused);
  }
  return launches;
}

}  // namespace clickmill::cuda
