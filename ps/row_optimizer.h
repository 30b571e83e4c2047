#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/keys.h"
#include "ps/table_settings.h"

namespace clickmill {

struct TableSpec {
  TableSettings settings;
  int dim = 0;
  int fields = 1;  // Of the whole model.
  uint64_t seed = 0;
  uint64_t memory = UINT64_MAX / 2;
  int position = 0;            // Among the model's tables.
  bool counts_clicks = false;  // As in pb::Table. Its settings must be counting_settings().
};

// Initializes and updates table rows. A row is its embedding, its linear weight, then the
// optimizer's state.
//
// The state starts with Adagrad's two sums, one for the embedding and one for the linear weight,
// which every optimizer keeps for staleness damping. A frequent key is in every batch in flight,
// and all those batches would correct the same error. So a step shrinks with its staleness: the
// number of updates that the row took between the pull and the push. Adam and FTRL add two floats
// of state for each parameter.
class RowOptimizer {
 public:
  static constexpr size_t kMostRows = 8;

  struct Step {
    float* row;
    uint32_t staleness;
    uint32_t updates;  // The row's update count, including this update.
  };

  explicit RowOptimizer(const TableSpec& spec);

  int state_floats() const { return 2 + (keeps_pairs_ ? 2 * (dim_ + 1) : 0); }

  void start_values(Key key, float* row) const;
  // Initializes the optimizer's state to match the row's current values.
  void start_state(float* row) const;
  // Keeps a `share` of what Adagrad's sums have accumulated, and returns that share of `updates`.
  // Other optimizers are not decayed.
  uint32_t decay(float* row, uint32_t updates, float share) const;
  // Updates up to kMostRows rows. `gradients` holds floats that are summed over a batch, and may be
  // unaligned. `scale` multiplies the learning rate.
  void update(std::span<const Step> steps, const void* gradients, float scale);

 private:
  // One part of a row: the embedding, or the linear weight.
  struct Part {
    int first;
    int count;
    int sum;  // Where its Adagrad sum is in the row.
    float rate;
    float damping;
    float l1;
  };

  float* pair_of(float* row, int i) const { return row + dim_ + 3 + 2 * i; }
  void update_part(Part part, int count, std::span<const Step> steps, const void* gradients,
                   float scale) const;
  void adam(const Part& part, const Step& step, const void* gradient, float scale,
            float drag) const;
  void ftrl(const Part& part, float* row, const void* gradient, float scale, float drag) const;

  TableSettings::Optimizer kind_;
  bool keeps_pairs_;
  int dim_;
  uint64_t seed_;
  float start_deviation_;
  float l2_;
  std::vector<float> penalised_;
  Part embedding_;
  Part linear_weight_;
};

}  // namespace clickmill
