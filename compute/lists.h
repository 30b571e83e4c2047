// Where the items of a batch's lists are, for the ops that keep their order.
#pragma once

#include <cstdint>

#include "compute/functions.h"

namespace clickmill {

// The lists of one field, one for each batch row. Their items are numbered end to end.
struct FieldLists {
  const int32_t* offsets;  // As in op::Gather.
  int rows;
  int field;

  CLICKMILL_MATHS int first(int row) const {
    return offsets[field * rows + row] - offsets[field * rows];
  }
  CLICKMILL_MATHS int count(int row) const { return first(row + 1) - first(row); }
  // The position in the index of what stands beside a row's item in the list of field `other`. The
  // two lists end together, and this is -1 if the other is too short.
  CLICKMILL_MATHS int beside(int row, int item, int other) const {
    const int position = offsets[other * rows + row + 1] - (count(row) - item);
    return position >= offsets[other * rows + row] ? position : -1;
  }
};

}  // namespace clickmill
