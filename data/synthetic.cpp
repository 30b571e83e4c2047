#include "data/synthetic.h"

#include <array>
#include <bit>
#include <cmath>
#include <iterator>

#include <fmt/compile.h>

namespace clickmill {
namespace {

constexpr int kCounts = 13;
constexpr int kCategories = 26;
constexpr int kPairs = 24;
constexpr uint64_t kAbsent = UINT64_MAX;
// Values are ranked, and rank r is drawn in proportion to r^-(1 + kTail), as ids are in real data.
constexpr double kTail = 0.15;

using Cardinalities = std::array<double, kCategories>;
constexpr Cardinalities kKaggleValues = {
    1460, 583,   10131227, 2202608, 305,  24,   12517, 633,     3,  93145, 5683,   8351593, 3194,
    27,   14992, 5461306,  10,      5652, 2173, 4,     7046547, 18, 15,    286181, 105,     142572};
constexpr Cardinalities kTerabyteValues = {
    227605432, 39060,     17295,    7424,      20265,  3,     7122, 1543, 63,
    130229467, 3067956,   405282,   10,        2209,   11938, 155,  4,    976,
    14,        292775614, 40790948, 187188510, 590152, 12973, 108,  36};

// A fixed number of mean 0 and variance 1 for each value.
double effect(uint64_t salt, uint64_t value) {
  return (static_cast<double>(mix(salt + mix(value)) >> 11) * 0x1p-53 - 0.5) * std::sqrt(12.0);
}

}  // namespace

SyntheticDataset::SyntheticDataset(Shape shape, uint64_t world, uint64_t seed)
    : world_(world), random_(hash_of(world, seed)), bias_(shape == Shape::kKaggle ? -1.4 : -4.2) {
  for (const double values : shape == Shape::kKaggle ? kKaggleValues : kTerabyteValues) {
    tail_shares_.push_back(1 - std::pow(values + 1, -kTail));
  }
  Random choice(hash_of(world));
  while (pairs_.size() < kPairs) {
    const Pair pair{static_cast<int>(choice.below(kCounts + kCategories)),
                    static_cast<int>(choice.below(kCounts + kCategories))};
    if (pair.first != pair.second) pairs_.push_back(pair);
  }
  // Common values' effects do not cancel, and would move the click rate from one world to another.
  constexpr int kTrials = 2000;
  const Random own = std::exchange(random_, choice);
  double total = 0;
  for (int i = 0; i < kTrials; ++i) {
    std::string unused;
    total += append_row(unused).logit - bias_;
  }
  bias_ -= total / kTrials;
  random_ = own;
}

uint64_t SyntheticDataset::append_count(int column, std::string& text) {
  if (random_.uniform() < 0.15 * (column % 4)) return kAbsent;
  const auto count = static_cast<uint64_t>(std::exp(0.5 + column % 5 + 1.3 * random_.bell()));
  fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}"), count);
  return std::bit_width(count + 2);
}

uint64_t SyntheticDataset::append_category(int column, std::string& text) {
  if (column >= 21 && random_.uniform() < 0.4) return kAbsent;
  const auto rank =
      static_cast<uint64_t>(std::pow(1 - random_.uniform() * tail_shares_[column], -1 / kTail));
  fmt::format_to(std::back_inserter(text), FMT_COMPILE("{:08x}"),
                 static_cast<uint32_t>(hash_of(column, rank)));
  return rank;
}

SyntheticDataset::Row SyntheticDataset::append_row(std::string& text) {
  const size_t label = text.size();
  text += '0';
  std::array<uint64_t, kCounts + kCategories> values{};
  double logit = bias_;
  for (int f = 0; f < kCounts + kCategories; ++f) {
    text += '\t';
    values[f] = f < kCounts ? append_count(f, text) : append_category(f - kCounts, text);
    logit += 0.12 * effect(hash_of(world_, f), values[f]);
  }
  text += '\n';
  for (int n = 0; n < kPairs; ++n) {
    logit += 0.22 * effect(hash_of(world_, n, 0), values[pairs_[n].first]) *
             effect(hash_of(world_, n, 1), values[pairs_[n].second]);
  }
  const bool clicked = random_.uniform() * (1 + std::exp(-logit)) < 1;
  if (clicked) text[label] = '1';
  return {clicked, logit};
}

}  // namespace clickmill
