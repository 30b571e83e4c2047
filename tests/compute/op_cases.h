// The one list of small graphs that every back end is tested on.
#pragma once

#include <vector>

#include "tests/compute/harness.h"

namespace clickmill {

struct OpCase {
  const char* name;
  std::vector<Shape> operands;
  Var (*apply)(const Vars& x);
};

const std::vector<OpCase>& op_cases();
GraphCase make_op_case(const OpCase& op);
GraphCase make_gather_case(int64_t dim, bool lists);
GraphCase make_attention_case(int64_t dim, int64_t units);

// Ends a graph with random weights on the result, so that each of its elements matters differently.
void finish_case(GraphCase& test, GraphBuilder& graph, const Var& result, const Vars& inputs,
                 Random& random);

}  // namespace clickmill
