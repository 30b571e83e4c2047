#pragma once

#include <cstdint>

#include "core/base/keys.h"
#include "ps/table_settings.h"

namespace clickmill {

struct TableSpec {
  TableSettings settings;
  int dim = 0;
  int fields = 1;
  uint64_t seed = 0;
};

// Starts and updates rows. A row is its vector, its first-order weight, then the optimizer's state.
//
// The state starts with Adagrad's two sums, one for the vector and one for the weight, which every
// optimizer keeps for the brake. A frequent key is in every batch in flight, and all of them would
// correct the same error; so a step shrinks with the number of updates that the row took between
// the pull and its push. Adam and FTRL add two numbers for each of the row's own.
class RowOptimizer {
 public:
  struct Step {
    uint32_t late;
    uint32_t updates;  // Of the row, with this one.
    float scale;       // Of the learning rate.
  };

  explicit RowOptimizer(const TableSpec& spec);

  int state_floats() const { return 2 + (keeps_pairs_ ? 2 * (dim_ + 1) : 0); }

  void start_values(Key key, float* row) const;
  // For whatever values the row has.
  void start_state(float* row) const;
  // `gradient` is summed over a batch, and is used as scratch.
  void update(float* row, float* gradient, const Step& step) const;

 private:
  // The vector, or the weight.
  struct Part {
    int first;
    int count;
    int sum;  // Where its Adagrad sum is in the row.
    float rate;
    float brake;
    float l1;
  };

  float* pair_of(float* row, int i) const { return row + dim_ + 3 + 2 * i; }
  void update_part(const Part& part, float* row, float* gradient, const Step& step) const;
  void adam(const Part& part, float* row, const float* gradient, const Step& step,
            float drag) const;
  void ftrl(const Part& part, float* row, const float* gradient, const Step& step,
            float drag) const;

  TableSettings::Optimizer kind_;
  bool keeps_pairs_;
  int dim_;
  uint64_t seed_;
  float start_deviation_;
  float l2_;
  Part vector_;
  Part weight_;
};

}  // namespace clickmill
