#include "compute/op_facts.h"

#include <algorithm>

#include <glog/logging.h>

namespace clickmill {

Shape broadcast_shape(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t axis = 0; axis < a.size(); ++axis) {
    CHECK(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1) << a[axis] << " against " << b[axis];
    a[axis] = std::max(a[axis], b[axis]);
  }
  return a;
}

}  // namespace clickmill
