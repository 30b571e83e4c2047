// Label leakage: a column that is known only once the label is, and so gives it away.
#pragma once

#include <array>
#include <vector>

namespace clickmill {

// Some rows, counted by their label.
using LabelCounts = std::array<double, 2>;

// `values` has the sampled rows of each value of a column, and `total` all of them.
bool gives_label_away(std::vector<LabelCounts> values, const LabelCounts& total);

}  // namespace clickmill
