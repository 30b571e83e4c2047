#include "inference/batch_feed.h"

#include "models/tower_graph.h"
#include "proto/signature_facts.h"

namespace clickmill {

BatchFeed::BatchFeed(const pb::ModelSignature& signature, const Graph& graph)
    : numbers_(slot_named(graph.inputs, tensor::kNumbers)),
      matches_(slot_named(graph.inputs, tensor::kMatches)),
      continues_(slot_named(graph.inputs, tensor::kContinues)),
      mask_(slot_named(graph.inputs, tensor::kMask)),
      loss_(slot_named(graph.outputs, tensor::kLoss)),
      inputs_(graph.inputs.size()),
      outputs_(graph.outputs.size()) {
  for (const pb::Table& table : signature.tables()) {
    const auto in = [&](const char* name) {
      return slot_named(graph.inputs, name_in(table, name));
    };
    const auto out = [&](const char* name) {
      return slot_named(graph.outputs, name_in(table, name));
    };
    tables_.push_back({in(tensor::kEmbeddings), in(tensor::kLinearWeights),
                       in(tensor::kFieldStarts), in(tensor::kIndex), in(tensor::kOffsets),
                       out(tensor::kEmbeddings), out(tensor::kLinearWeights)});
  }
  for (int t = 0; t < signature.tasks_size(); ++t) {
    tasks_.push_back({slot_named(graph.inputs, tensor::of_task(t, tensor::kLabels)),
                      slot_named(graph.inputs, tensor::of_task(t, tensor::kRowWeights)),
                      slot_named(graph.outputs, tensor::of_task(t, tensor::kLogits))});
  }
}

void BatchFeed::fill(const Batch& batch, std::span<const KeyRows> rows, StepResults& results,
                     Feed& feed) const {
  feed.inputs.assign(inputs_, {});
  feed.outputs.assign(outputs_, {});
  const auto give = [&](int slot, const auto& values) {
    feed.inputs[slot] = std::as_bytes(std::span(values));
  };
  const auto take = [&](int slot, std::vector<float>& values, size_t count) {
    if (slot < 0) return;
    values.resize(count);
    feed.outputs[slot] = values;
  };

  results.gradients.resize(tables_.size());
  for (size_t t = 0; t < tables_.size(); ++t) {
    const TableSlots& slots = tables_[t];
    give(slots.offsets, batch.cell_keys[t].offsets);
    give(slots.embeddings, rows[t].embeddings);
    give(slots.linear_weights, rows[t].linear_weights);
    give(slots.field_starts, batch.keys[t].field_starts);
    give(slots.index, batch.cell_keys[t].index);
    KeyRows& gradients = results.gradients[t];
    take(slots.embedding_gradients, gradients.embeddings, rows[t].embeddings.size());
    take(slots.linear_weight_gradients, gradients.linear_weights, rows[t].linear_weights.size());
  }
  const size_t size = batch.mask.size();
  results.logits.resize(tasks_.size());
  for (size_t t = 0; t < tasks_.size(); ++t) {
    give(tasks_[t].labels, std::span(batch.labels).subspan(t * size, size));
    give(tasks_[t].row_weights, std::span(batch.weights).subspan(t * size, size));
    take(tasks_[t].logits, results.logits[t], size);
  }
  give(numbers_, batch.numbers);
  give(matches_, batch.matches);
  give(continues_, batch.continues);
  give(mask_, batch.mask);
  if (loss_ >= 0) feed.outputs[loss_] = {&results.loss, 1};
}

}  // namespace clickmill
