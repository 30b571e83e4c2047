// Builds the whole graph around a tower: its inputs and, for training, its loss and gradients.
#pragma once

#include "compute/graph.h"
#include "models/model_settings.h"
#include "proto/signature.pb.h"

namespace clickmill {

// The slots of a Feed.
namespace slot {

enum Input {
  kEmbeddings,
  kLinearWeights,
  kFieldStarts,
  kIndex,
  kOffsets,
  kNumbers,
  kContinues,
  kMask,
  kLabels,
  kRowWeights,
  kInputs
};
// The loss and the gradients are sums over the batch. A gradient that is all zeros is not written.
enum TrainingOutput { kLoss, kLinearWeightGradients, kEmbeddingGradients };
// Only towers with field attention write kAttention.
enum ScoringOutput { kLogits, kAttention };

}  // namespace slot

enum class Mode { kTraining, kScoring };

// `settings` must be complete, and `batch_rows` a multiple of the signature's window. New
// parameters are added to `parameters`.
Graph build_tower_graph(const ModelSettings& settings, const pb::ModelSignature& signature,
                        int64_t batch_rows, Mode mode, Parameters& parameters);

}  // namespace clickmill
