// A context is the columns that all the rows of a ranking have in common, such as those of the
// user. It is encoded once, as a row of its own, and each candidate then takes its keys.
#pragma once

#include <vector>

#include "data/encode/rows.h"

namespace clickmill {

class Context {
 public:
  // For each feature, whether the context gives it, and whether the rows do. Throws if both give
  // one, if they part parallel lists, or if the model is of sequences. It borrows the signature.
  Context(const pb::ModelSignature& signature, std::vector<bool> in_context,
          const std::vector<bool>& in_rows);

  // Gives all `rows` the context that is in one row of `contexts`.
  void apply(const Rows& contexts, size_t row, Rows& rows) const;
  // For each feature, whether it comes from the context.
  const std::vector<bool>& shared() const { return shared_; }

 private:
  const pb::ModelSignature& signature_;
  std::vector<bool> shared_;
};

// For each feature, whether the layout has a column for it.
std::vector<bool> features_in(const pb::Layout& layout);

// The positions of the `top` highest of `scores`, highest first. Ties go to the earlier.
std::vector<size_t> highest(std::span<const float> scores, size_t top);

}  // namespace clickmill
