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
// It is Adagrad, with one sum for the vector and one for the weight. A frequent key is in every
// batch in flight, and all of them would correct the same error; so the step shrinks with the
// number of updates that the row took between a pull and its push.
class RowOptimizer {
 public:
  explicit RowOptimizer(const TableSpec& spec);

  static int state_floats() { return 2; }

  void start(Key key, float* row) const;
  // `gradient` is summed over a batch. `updates` counts this one too.
  void update(float* row, const float* gradient, uint32_t late, uint32_t updates) const;

 private:
  struct Part {
    float rate;
    float brake;

    float step(float& sum, float squared_gradient, float late_share) const;
  };

  int dim_;
  uint64_t seed_;
  float start_deviation_;
  Part vector_;
  Part weight_;
};

}  // namespace clickmill
