#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/random.h"

namespace clickmill {

// An endless dataset in Criteo's layout. Clicks follow a hidden model with an effect for each value
// and for some pairs of fields, so a deep model has something to find that a linear model cannot.
class SyntheticDataset {
 public:
  // Each shape has the cardinalities and the click rate of the Criteo dataset of that name.
  enum class Shape { kKaggle, kTerabyte };

  struct Row {
    bool clicked;
    double logit;  // From the hidden model, which no trained model can beat.
  };

  // `world` picks the hidden model, and `seed` the rows drawn from it.
  SyntheticDataset(Shape shape, uint64_t world, uint64_t seed);

  Row append_row(std::string& text);

 private:
  struct Pair {
    int first;
    int second;
  };

  uint64_t append_count(int column, std::string& text);
  uint64_t append_category(int column, std::string& text);

  uint64_t world_;
  Random random_;
  double bias_;
  std::vector<double> tail_shares_;
  std::vector<Pair> pairs_;
};

}  // namespace clickmill
