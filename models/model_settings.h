#pragma once

#include <optional>
#include <string>

#include "base/settings/settings.h"

namespace clickmill {

enum class Gate { kNone, kVector, kScalar };
enum class Deep { kNone, kMlp, kHgr };
enum class BilinearKind { kPair, kEach, kAll };
enum class Squeeze { kMean, kMax };

// Each model has its own defaults for the optional ones; complete_settings() fills them in.
struct ModelSettings {
  std::string name;
  std::optional<int> dim;
  std::map<std::string, std::string> dims;
  std::optional<int> width;
  std::optional<int> depth;
  std::optional<double> dropout;
  std::optional<bool> batch_norm;
  std::optional<double> scale;
  std::optional<Deep> deep;
  std::optional<Gate> gate;
  std::optional<int> reduction;
  std::optional<int> cross_layers;
  std::optional<int> cross_width;
  std::optional<int> experts;
  int attention_width = 32;
  int cross_rank = 0;
  bool stacked = false;
  BilinearKind bilinear = BilinearKind::kPair;
  Squeeze squeeze = Squeeze::kMean;
  bool attention = true;
  bool bit = true;
  bool positive_bit = false;
  int heads = 2;
  double noise = 0.1;
  double reconstruction = 0.01;

  void declare(Settings& settings) {
    settings
        .add("model.name", name,
             "The tower; see [Models](models.md). If empty, [the recommended "
             "one](models.md#the-recommended-model).")
        .mark(kFixedInStudy);
    settings.add("model.dim", dim, {1, 1024}, "The length of a field's embedding.");
    settings
        .add("model.dims", dims,
             "Columns whose embeddings have another length, each with that length.")
        .mark(kPartOfSchema);
    settings.add("model.width", width, {1, 16384}, "The units of a hidden layer.");
    settings.add("model.depth", depth, {1, 64}, "The number of hidden layers.");
    settings.add("model.dropout", dropout, {0, 0.99}, "The chance that a hidden unit is dropped.");
    settings.add("model.batch_norm", batch_norm, "Whether an MLP's layers have batch norm.");
    settings.add("model.scale", scale, {1e-3, 1e3},
                 "What a tower's deep part multiplies the table's small embeddings by.");
    settings.add_choice("model.deep", deep, {"none", "mlp", "hgr"},
                        "The hidden layers: plain, or FIDE's gated residual network. A model that "
                        "has none gets them beside itself.");
    settings.add_choice("model.gate", gate, {"none", "vector", "scalar"},
                        "FIDE's gate, on each number of an embedding or on all of it. Other "
                        "models get it in front.");
    settings.add_choice(
        "model.bilinear", bilinear, {"pair", "each", "all"},
        "A bilinear matrix for each pair of fields, for each field, or one for all.");
    settings.add("model.attention", attention,
                 "Whether FIDE and SEFM weigh fields; without it SEFM is the paper's NO_SE. In a "
                 "model that attends to histories, whether it does, or takes their means.");
    settings.add("model.attention_width", attention_width, {1, 1024},
                 "The hidden units that score each item of a history.");
    settings.add(
        "model.experts", experts, {1, 64},
        "The experts of `mmoe`: 4. In `ple`, those of each label, and the shared ones: 1.");
    settings.add_choice("model.squeeze", squeeze, {"mean", "max"},
                        "How field attention sums up an embedding.");
    settings.add("model.reduction", reduction, {1, 1024},
                 "Field attention has this many fields for each hidden unit.");
    settings.add("model.bit", bit,
                 "Whether SEFM has its bit-level part. Without it, it is NO_BFM.");
    settings.add("model.positive_bit", positive_bit,
                 "Whether that part's matrices start positive, as in the paper.");
    settings.add("model.cross_layers", cross_layers, {0, 64},
                 "Cross layers in `dcn`, `dcnv2` and `ladder`; CIN layers in `xdeepfm`; attention "
                 "layers in `autoint`.");
    settings.add("model.cross_width", cross_width, {1, 4096},
                 "The maps of a CIN layer, or the length of a self-attention head's vectors.");
    settings.add("model.cross_rank", cross_rank, {0, 4096},
                 "The rank of the matrices of `dcnv2`'s cross layers; 0 for full rank.");
    settings.add(
        "model.stacked", stacked,
        "Whether the MLP of `dcn` and `dcnv2` reads the cross layers, and is not beside them.");
    settings.add("model.heads", heads, {1, 64}, "Self-attention heads in `autoint` and `difm`.");
    settings.add("model.noise", noise, {0, 100}, "The standard deviation of the ladder's noise.");
    settings.add("model.reconstruction", reconstruction, {0, 1e6},
                 "The weight of the ladder's reconstruction cost.");
    settings.mark_section("model", kInheritedBySameModel);
  }
};

}  // namespace clickmill
