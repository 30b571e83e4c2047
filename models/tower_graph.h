// Builds the whole graph around a tower: its inputs and, for training, its loss and gradients.
#pragma once

#include "compute/graph.h"
#include "models/model_settings.h"
#include "proto/signature.pb.h"

namespace clickmill {

// The names of a graph's inputs and outputs. The inputs are a Batch, and the rows of its keys.
namespace tensor {

// One of each for each table, under name_in().
inline constexpr const char* kEmbeddings = "embeddings";
inline constexpr const char* kLinearWeights = "linear_weights";
inline constexpr const char* kFieldStarts = "field_starts";
inline constexpr const char* kIndex = "index";
inline constexpr const char* kOffsets = "offsets";
// One of each for each task, under of_task().
inline constexpr const char* kLabels = "labels";
inline constexpr const char* kRowWeights = "row_weights";

inline constexpr const char* kNumbers = "numbers";
inline constexpr const char* kMatches = "matches";
inline constexpr const char* kContinues = "continues";
inline constexpr const char* kMask = "mask";

// Training gives the loss, and the gradient of each table's two inputs, under the input's name.
// They are sums over the batch, and a gradient that is all zeros is not written.
inline constexpr const char* kLoss = "loss";
// Scoring gives each task's logits. For a quantity they are the outputs that pb::Task describes.
inline constexpr const char* kLogits = "logits";

inline std::string of_task(int task, const std::string& name) {
  return task == 0 ? name : "task" + std::to_string(task) + "/" + name;
}

}  // namespace tensor

enum class Mode { kTraining, kScoring };

// `settings` must be complete, and `batch_rows` a multiple of the signature's window. New
// parameters are added to `parameters`. The inputs have the same slots in both modes, and for any
// batch.
Graph build_tower_graph(const ModelSettings& settings, const pb::ModelSignature& signature,
                        int64_t batch_rows, Mode mode, Parameters& parameters);

}  // namespace clickmill
