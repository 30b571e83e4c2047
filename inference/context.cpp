#include "inference/context.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "proto/signature_facts.h"

namespace clickmill {

Context::Context(const pb::ModelSignature& signature, std::vector<bool> in_context,
                 const std::vector<bool>& in_rows)
    : signature_(signature), shared_(std::move(in_context)) {
  if (signature.has_sequence()) throw bad_input("a context needs a model without sequences");
  const auto& features = signature.features();
  for (int f = 0; f < features.size(); ++f) {
    if (!shared_[f]) continue;
    if (in_rows[f])
      throw bad_input("{} is in the context and in the rows", printable(features[f].name()));
    // A list that is left out has a missing item for each of its partner's, and so goes with it.
    for (int other = 0; other < features.size() && !features[f].parallel_to().empty(); ++other) {
      if (features[other].parallel_to() != features[f].parallel_to()) continue;
      if (in_rows[other]) {
        throw bad_input("{} and {} are parallel lists; give them together",
                        printable(features[f].name()), printable(features[other].name()));
      }
      shared_[other] = true;
    }
  }
}

void Context::apply(const Rows& contexts, size_t row, Rows& rows) const {
  const size_t features = shared_.size();
  const size_t numbers = contexts.numbers.size() / contexts.size();
  size_t first_number = 0;
  for (size_t f = 0; f < features; ++f) {
    const pb::Feature& feature = signature_.features(static_cast<int>(f));
    const size_t count = number_count(signature_, feature);
    const size_t first = std::exchange(first_number, first_number + count);
    if (!shared_[f]) continue;
    Key key = contexts.keys[row * features + f];
    if (is_list(feature)) key = rows.add_list(contexts.list(key));
    for (size_t i = 0; i < rows.size(); ++i) {
      rows.keys[i * features + f] = key;
      std::copy_n(contexts.numbers.data() + row * numbers + first, count,
                  rows.numbers.data() + i * numbers + first);
    }
  }
}

std::vector<bool> features_in(const pb::Layout& layout) {
  std::vector<bool> given;
  for (const int column : layout.feature_columns()) given.push_back(column >= 0);
  return given;
}

std::vector<size_t> highest(std::span<const float> scores, size_t top) {
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  top = std::min(top, order.size());
  std::ranges::partial_sort(order, order.begin() + static_cast<ptrdiff_t>(top), {},
                            [&](size_t i) { return std::pair(-scores[i], i); });
  order.resize(top);
  return order;
}

}  // namespace clickmill
