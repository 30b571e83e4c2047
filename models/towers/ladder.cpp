// The ladder network of Rasmus et al. 2015.

#include <cmath>

#include "base/error.h"
#include "models/towers.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

Var ladder_input(const Features& x, const ModelSettings& settings) {
  if (settings.dim) return x.flat();
  // A model that started from another's single table uses only the start of each embedding.
  const bool one_table = fields_by_table(x.signature)[0].size() == x.signature.features_size();
  std::vector<int> columns;
  for (int f = 0; f < x.embeddings[1]; ++f) {
    std::vector<int> own = x.columns_of({f});
    if (one_table && f < x.signature.features_size())
      own.resize(std::min<size_t>(own.size(), ladder_size(x.signature.features(f))));
    columns.insert(columns.end(), own.begin(), own.end());
  }
  Vars parts;
  if (x.numbers[1] > 0) parts.push_back(x.numbers);
  if (!columns.empty()) parts.push_back(index_select(flatten(x.embeddings), columns));
  return concat(parts);
}

struct Encoding {
  std::vector<Standardised> levels;
  Var logit;
};

// Only the clean pass keeps running statistics, since it is the one that predicts.
Encoding encode(const Scope& net, Var h, const Features& x, const ModelSettings& settings,
                bool clean) {
  Encoding encoding;
  for (int level = 0; level <= *settings.depth; ++level) {
    const Scope own = net / "encoder" / level;
    if (level > 0) h = project(own, h, *settings.width);
    constexpr double kInputFloor = 0.01;  // Embeddings are small.
    const double floor = level > 0 ? kHiddenVarianceFloor : kInputFloor;
    encoding.levels.push_back(clean ? batch_norm(own, h, x.mask, floor)
                                    : standardise(h, x.mask, floor));
    h = encoding.levels.back().z = add_noise(encoding.levels.back().z, clean ? 0 : settings.noise);
    if (level == 0) continue;
    const Var shifted = h + own.param("beta", {h[1]}, Init::constant(0));
    h = relu(shifted * own.param("gamma", {h[1]}, Init::constant(1)));
  }
  encoding.logit = output(net / "output", h) + x.bias;
  return encoding;
}

// a1 sigmoid(a2 u + a3) + a4 u + a5, for each unit.
Var denoising_curve(const Scope& net, const Var& u) {
  Vars a;
  for (int i = 1; i <= 5; ++i) {
    a.push_back(net.param("a" + std::to_string(i), {u[1]}, Init::constant(i == 2 ? 1 : 0)));
  }
  const Var bend = a[0] * sigmoid(a[1] * u + a[2]);
  return bend + a[3] * u + a[4];
}

}  // namespace

int ladder_size(const pb::Feature& field) {
  if (field.numeric()) return 0;
  return static_cast<int>(std::log(std::max<uint64_t>(1, field.distinct()))) + 1;
}

Var ladder(const Scope& net, const Features& x, const ModelSettings& settings) {
  const Var input =
      cross_layers(net / "cross", ladder_input(x, settings), *settings.cross_layers, false);
  if (!net.training()) return encode(net, input, x, settings, true).logit;

  if (input[0] < 2) throw bad_input("train.batch is 1, and the ladder standardises over a batch");
  const Encoding clean = encode(net, input, x, settings, true);
  const Encoding noisy = encode(net, input, x, settings, false);
  Var rebuilt = sigmoid(noisy.logit);
  for (int level = *settings.depth; level >= 0 && settings.reconstruction > 0; --level) {
    const Scope own = net / "decoder" / level;
    const Var& z = noisy.levels[level].z;
    const Var u = standardise(project(own, rebuilt, z[1]), x.mask, 0).z;
    const Var centre = denoising_curve(own / "mean", u);
    const Var gain = denoising_curve(own / "gain", u);
    rebuilt = (z - centre) * gain + centre;

    const Standardised& truth = clean.levels[level];
    const Standardised fixed{stop_gradient(truth.z), stop_gradient(truth.mean),
                             stop_gradient(truth.variance)};
    // Level 0 was standardised before the noise, so it is rebuilt in those units already.
    const Var estimate = level > 0 ? fixed.apply(rebuilt) : rebuilt;
    input.builder().add_loss(settings.reconstruction * mean(square(estimate - fixed.z), 1));
  }
  return noisy.logit;
}

}  // namespace clickmill
