#include "inference/context_programs.h"

#include <algorithm>

#include "compute/passes/passes.h"
#include "models/tower_graph.h"

namespace clickmill {

ContextPrograms::ContextPrograms(const pb::ModelSignature& signature,
                                 std::map<int64_t, Graph> graphs, Backend& backend)
    : graphs_(std::move(graphs)), backend_(backend) {
  const std::vector<TableFields> tables = fields_by_table(signature);
  for (int t = 0; t < signature.tables_size(); ++t) {
    const std::string index = name_in(signature.tables(t), tensor::kIndex);
    auto& fields = fields_[slot_named(graphs_.begin()->second.inputs, index)];
    if (tables[t].of_crosses) {
      for (const pb::Cross& cross : signature.crosses())
        fields.emplace_back(cross.features().begin(), cross.features().end());
    } else {
      for (const int feature : tables[t].features) fields.push_back({feature});
    }
  }
}

Program* ContextPrograms::find(int64_t size, const std::vector<bool>& shared) {
  // Each program has a copy of the weights. Compiling costs more than a request saves, so none is
  // dropped to make room.
  constexpr size_t kMostSets = 8;
  if (programs_.size() == kMostSets && !programs_.contains(shared)) return nullptr;
  auto& by_size = programs_[shared];
  if (!by_size.contains(size)) by_size.emplace(size, compile(graphs_.at(size), shared));
  return by_size.at(size).get();
}

std::unique_ptr<Program> ContextPrograms::compile(Graph graph,
                                                  const std::vector<bool>& shared) const {
  std::map<int, std::vector<bool>> shared_fields;
  for (const auto& [slot, fields] : fields_) {
    for (const std::vector<int>& features : fields)
      shared_fields[slot].push_back(
          std::ranges::all_of(features, [&](int f) -> bool { return shared[f]; }));
  }
  // The largest batch decides for all, so that a row's score does not depend on its batch.
  Graph largest = graphs_.rbegin()->second;
  const int64_t before = product_flops(largest);
  share_context(largest, shared_fields);
  constexpr int64_t kSmallestGain = 20;  // One part in this many.
  if (kSmallestGain * (before - product_flops(largest)) < before) return nullptr;
  share_context(graph, shared_fields);
  return backend_.compile(std::move(graph));
}

}  // namespace clickmill
