// A trial that takes a second, in place of training a tower with each cross. A logistic regression
// scores the held-out rows. A cross sorts those rows into classes by its counts, and its gain is
// what the loss would fall by if each class's logits were moved together.

#include "data/schema/cross_trial.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include <absl/container/flat_hash_map.h>

#include "base/random.h"
#include "data/encode/crosses.h"

namespace clickmill {
namespace {

constexpr int kCountSizes = 8;         // 0, 1, 2 to 3, 4 to 7 and so on.
using Classes = std::vector<uint8_t>;  // Of each held-out row.

double chance_of(double logit) { return 1 / (1 + std::exp(-logit)); }

std::vector<double> linear_logits(const LabelledRows& train, const LabelledRows& held_out) {
  constexpr int kSlotBits = 21;
  constexpr int kPasses = 2;
  struct Weight {
    float value = 0;
    float squares = 1;
  };
  std::vector<Weight> weights(size_t{1} << kSlotBits);
  const auto weight_of = [&](Key key) -> Weight& { return weights[key >> (64 - kSlotBits)]; };
  const double clicks = std::reduce(train.clicked.begin(), train.clicked.end(), 0.0);
  const double prior = std::log((clicks + 1) / (static_cast<double>(train.size()) - clicks + 1));
  const auto logit_of = [&](const Key* row) {
    double logit = prior;
    for (size_t f = 0; f < train.features; ++f) logit += weight_of(row[f]).value;
    return logit;
  };
  // Every feature corrects the same error, so each takes a smaller step when there are more.
  const float rate = 0.4F / std::sqrt(static_cast<float>(train.features));
  std::vector<uint32_t> order(train.size());
  std::iota(order.begin(), order.end(), 0);
  Random(1).shuffle(order);
  for (int pass = 0; pass < kPasses; ++pass) {
    for (const uint32_t number : order) {
      const Key* row = train.row(number);
      const auto slope = static_cast<float>(chance_of(logit_of(row)) - train.clicked[number]);
      for (size_t f = 0; f < train.features; ++f) {
        Weight& weight = weight_of(row[f]);
        weight.squares += slope * slope;
        weight.value -= rate * slope / std::sqrt(weight.squares);
      }
    }
  }
  std::vector<double> logits(held_out.size());
  for (size_t i = 0; i < logits.size(); ++i) logits[i] = logit_of(held_out.row(i));
  return logits;
}

Classes classes_by(const CrossKeys& cross, const LabelledRows& train,
                   const LabelledRows& held_out) {
  absl::flat_hash_map<Key, std::array<uint32_t, 2>> counts(held_out.size());
  for (size_t i = 0; i < held_out.size(); ++i) counts[cross.of(held_out.row(i))];
  for (size_t i = 0; i < train.size(); ++i) {
    const auto found = counts.find(cross.of(train.row(i)));
    if (found != counts.end()) ++found->second[train.clicked[i]];
  }
  const auto size_of = [](uint32_t count) {
    return std::min<int>(std::bit_width(count), kCountSizes - 1);
  };
  Classes classes(held_out.size());
  for (size_t i = 0; i < classes.size(); ++i) {
    const auto [others, clicks] = counts[cross.of(held_out.row(i))];
    classes[i] = size_of(others) * kCountSizes + size_of(clicks);
  }
  return classes;
}

// The held-out rows' logits, as crosses are added.
class Fit {
 public:
  Fit(std::vector<double> logits, const std::vector<uint8_t>& clicked)
      : logits_(std::move(logits)), clicked_(clicked) {
    calibrate();
  }

  double loss() const {
    double total = 0;
    for (size_t i = 0; i < logits_.size(); ++i)
      total -= std::log(std::max(1e-9, clicked_[i] != 0 ? chances_[i] : 1 - chances_[i]));
    return total;
  }

  // Each class would gain a half by chance alone, and is charged well above that.
  double gain(const Classes& classes) const {
    constexpr double kChargeForAClass = 2;
    double total = 0;
    for (const Step& step : steps_for(classes)) {
      if (step.curvature > 1)
        total += step.slope * step.slope / step.curvature / 2 - kChargeForAClass;
    }
    return total;
  }

  void add(const Classes& classes) {
    for (int round = 0; round < kRounds; ++round) {
      const Steps steps = steps_for(classes);
      for (size_t i = 0; i < logits_.size(); ++i) logits_[i] += steps[classes[i]].size();
      update_chances();
    }
    calibrate();
  }

 private:
  static constexpr int kRounds = 5;

  // Of Newton's method, which is kept short since the loss is far from a parabola.
  struct Step {
    double slope = 0;
    double curvature = 1;

    void add(double error, double chance, double input = 1) {
      slope += error * input;
      curvature += chance * (1 - chance) * input * input;
    }
    double size(double most = 1) const { return std::clamp(-slope / curvature, -most, most); }
  };
  using Steps = std::array<Step, kCountSizes * kCountSizes>;

  Steps steps_for(const Classes& classes) const {
    Steps steps;
    for (size_t i = 0; i < logits_.size(); ++i)
      steps[classes[i]].add(chances_[i] - clicked_[i], chances_[i]);
    return steps;
  }

  // Shifts and stretches all the logits, or any cross would gain by doing that.
  void calibrate() {
    update_chances();
    for (int round = 0; round < kRounds; ++round) {
      Step shift;
      double centre = 0;
      for (size_t i = 0; i < logits_.size(); ++i) {
        shift.add(chances_[i] - clicked_[i], chances_[i]);
        centre += chances_[i] * (1 - chances_[i]) * logits_[i];
      }
      centre /= shift.curvature;
      Step stretch;
      for (size_t i = 0; i < logits_.size(); ++i)
        stretch.add(chances_[i] - clicked_[i], chances_[i], logits_[i] - centre);
      for (double& logit : logits_) logit += shift.size() + stretch.size(0.5) * (logit - centre);
      update_chances();
    }
  }

  void update_chances() {
    chances_.resize(logits_.size());
    std::ranges::transform(logits_, chances_.begin(), chance_of);
  }

  std::vector<double> logits_;
  std::vector<double> chances_;
  const std::vector<uint8_t>& clicked_;
};

}  // namespace

LabelledRows LabelledRows::take_last(size_t rows) {
  const auto kept = static_cast<ptrdiff_t>(size() - rows);
  LabelledRows last{features,
                    {keys.begin() + kept * static_cast<ptrdiff_t>(features), keys.end()},
                    {clicked.begin() + kept, clicked.end()}};
  keys.resize(kept * features);
  clicked.resize(kept);
  return last;
}

std::vector<pb::Cross> helpful_crosses(const LabelledRows& train, const LabelledRows& held_out,
                                       const std::vector<pb::Cross>& candidates) {
  constexpr size_t kMostCrosses = 6;
  // A tower finds small gains by itself, and counts that add little make it worse on later rows.
  constexpr double kLeastShareOfLoss = 0.004;
  std::vector<pb::Cross> chosen;
  if (candidates.empty() || held_out.size() == 0) return chosen;
  std::vector<Classes> classes;
  classes.reserve(candidates.size());
  for (const pb::Cross& cross : candidates)
    classes.push_back(classes_by(CrossKeys(cross), train, held_out));
  Fit fit(linear_logits(train, held_out), held_out.clicked);
  while (chosen.size() < kMostCrosses) {
    std::vector<double> gains(classes.size());
    std::ranges::transform(classes, gains.begin(),
                           [&](const Classes& each) { return fit.gain(each); });
    const auto best = std::ranges::max_element(gains) - gains.begin();
    if (gains[best] <= kLeastShareOfLoss * fit.loss()) break;
    fit.add(classes[best]);
    chosen.push_back(candidates[best]);
  }
  return chosen;
}

}  // namespace clickmill
