// A tower is the dense part of a model: it turns a batch's embeddings into logits [B, T]. Parameter
// names become keys in checkpoints.
#pragma once

#include "models/features.h"
#include "models/interactions.h"

namespace clickmill {

using TowerFunction = Var(const Scope& net, const Features& x, const ModelSettings& settings);

TowerFunction fide, fide_shallow, sefm, gru, rnn, ladder;
TowerFunction lr, fm, dnn, fnn, wide_deep, deepfm, xdeepfm, fibinet, dcn, dcnv2, dlrm;
TowerFunction autoint, difm, frnet, finalmlp, finalnet, gated_wide_deep;
TowerFunction din, mmoe, ple, esmm;

// The ladder network's embedding size for a field, when `model.dim` does not set one for all.
int ladder_size(const pb::Feature& field);

}  // namespace clickmill
