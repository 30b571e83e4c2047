// The ops on the items of lists. A thread belongs to a batch row and walks along its list, so no
// launch depends on how many items a batch has.
#pragma once

#include "compute/cuda/kernels/tables.h"
#include "compute/lists.h"

namespace clickmill::cuda {

// The layout of op::GatherItems, with a thread for each column of each batch row.
struct ItemCells {
  FieldLists lists;
  const int* index;
  const int* fields;
  int dim;
  int width;

  CLICKMILL_MATHS int threads() const { return lists.rows * width; }
  // Calls visit(element of the items, element of the table or -1).
  template <class Visit>
  CLICKMILL_MATHS void for_each_item(int thread, const Visit& visit) const {
    const int row = thread / width;
    const int column = thread % width;
    for (int item = 0; item < lists.count(row); ++item) {
      const int at = lists.beside(row, item, fields[column / dim]);
      visit((lists.first(row) + item) * width + column,
            at < 0 ? -1 : index[at] * dim + column % dim);
    }
  }
};

struct GatherItemsKernel {
  ItemCells cells;
  const float* table;
  float* out;

  CLICKMILL_MATHS int threads() const { return cells.threads(); }
  CLICKMILL_MATHS void operator()(int thread) const {
    cells.for_each_item(thread, [&](int to, int from) { out[to] = from < 0 ? 0 : table[from]; });
  }
};

// The most that each thread of AddItemsToSumsKernel adds to any sum.
struct ItemMagnitudesKernel {
  ItemCells cells;
  const float* dy;
  float* out;

  CLICKMILL_MATHS int threads() const { return cells.threads(); }
  CLICKMILL_MATHS void operator()(int thread) const {
    float total = 0;
    cells.for_each_item(thread, [&](int at, int /*key*/) { total += fabsf(dy[at]); });
    out[thread] = total;
  }
};

struct AddItemsToSumsKernel {
  KeySums sums;
  ItemCells cells;
  const float* dy;

  CLICKMILL_MATHS int threads() const { return cells.threads(); }
  CLICKMILL_MATHS void operator()(int thread) const {
    if (!std::isfinite(*sums.largest)) return;
    cells.for_each_item(thread, [&](int from, int to) {
      if (to >= 0) sums.add(to, ldexpf(dy[from], sums.fraction_bits()));
    });
  }
};

// One stage of op::Attend or op::AttendGradient. Each stage is a launch, and reads what those
// before it wrote.
struct AttentionKernel {
  enum class Stage : uint8_t {
    kHidden,
    kScores,
    kShares,
    kPool,
    kDItems,
    kDUnits,
    kDWeights,
    kDQuery
  };
  static constexpr int kLanes = 32;  // The threads that share a list, in kScores.

  FieldLists lists;
  int dim;
  int units;
  const float* items;
  const float* query;
  const float* start;
  const float* w;
  const float* v;
  float* hidden;  // [items, units]
  float* shares;  // [items]
  float* out;     // The pooled items, or the items' gradient.
  // Only for the gradient:
  const float* dy = nullptr;
  float* slopes = nullptr;  // [items]: the gradient of the shares, and then of the scores.
  float* d_query = nullptr;
  float* d_start = nullptr;
  float* d_w = nullptr;  // These two have each batch row's part.
  float* d_v = nullptr;
  Stage stage = Stage::kHidden;

  CLICKMILL_MATHS int threads_of_row() const {
    if (stage == Stage::kScores) return kLanes;
    if (stage == Stage::kShares) return 1;
    if (stage == Stage::kDWeights) return units * dim;
    return stage == Stage::kHidden || stage == Stage::kDUnits ? units : dim;
  }
  CLICKMILL_MATHS int threads() const { return lists.rows * threads_of_row(); }

  CLICKMILL_MATHS void operator()(int thread) const {
    const int row = thread / threads_of_row();
    const List list{row, lists.first(row), lists.first(row + 1)};
    const int i = thread % threads_of_row();
    if (stage == Stage::kHidden) find_hidden(list, i);
    if (stage == Stage::kScores) find_scores(list, i);
    if (stage == Stage::kShares) find_shares(list);
    if (stage == Stage::kPool) pool(list, i);
    if (stage == Stage::kDItems) item_gradients(list, i);
    if (stage == Stage::kDUnits) unit_gradients(list, i);
    if (stage == Stage::kDWeights) weight_gradients(list, i / dim, i % dim);
    if (stage == Stage::kDQuery) query_gradient(row, i);
  }

 private:
  struct List {
    int row;
    int first;
    int end;

    CLICKMILL_MATHS float age(int item) const { return logf(static_cast<float>(end - item)); }
  };

  CLICKMILL_MATHS float weight(int row, int d, int unit) const {
    return w[d * units + unit] + query[row * dim + d] * w[(dim + d) * units + unit];
  }
  CLICKMILL_MATHS float d_hidden(int item, int unit) const {
    return hidden[item * units + unit] > 0 ? slopes[item] * v[unit] : 0;
  }

  CLICKMILL_MATHS void find_hidden(const List& list, int unit) const {
    for (int t = list.first; t < list.end; ++t) {
      float sum = start[list.row * units + unit];
      for (int d = 0; d < dim; ++d) sum += items[t * dim + d] * weight(list.row, d, unit);
      hidden[t * units + unit] = fn::Relu::value(sum);
    }
  }

  CLICKMILL_MATHS void find_scores(const List& list, int lane) const {
    for (int t = list.first + lane; t < list.end; t += kLanes) {
      float score = v[units] * list.age(t);
      for (int unit = 0; unit < units; ++unit) score += hidden[t * units + unit] * v[unit];
      shares[t] = score;
      if (dy == nullptr) continue;
      float slope = 0;
      for (int d = 0; d < dim; ++d) slope += items[t * dim + d] * dy[list.row * dim + d];
      slopes[t] = slope;
    }
  }

  CLICKMILL_MATHS void find_shares(const List& list) const {
    float highest = -3e38F;
    for (int t = list.first; t < list.end; ++t) highest = fn::max(highest, shares[t]);
    float total = 0;
    for (int t = list.first; t < list.end; ++t) total += shares[t] = expf(shares[t] - highest);
    for (int t = list.first; t < list.end; ++t) shares[t] /= total;
    if (dy == nullptr) return;
    float mean = 0;
    for (int t = list.first; t < list.end; ++t) mean += shares[t] * slopes[t];
    for (int t = list.first; t < list.end; ++t) slopes[t] = shares[t] * (slopes[t] - mean);
  }

  CLICKMILL_MATHS void pool(const List& list, int d) const {
    float sum = 0;
    for (int t = list.first; t < list.end; ++t) sum += shares[t] * items[t * dim + d];
    out[list.row * dim + d] = sum;
  }

  CLICKMILL_MATHS void item_gradients(const List& list, int d) const {
    for (int t = list.first; t < list.end; ++t) {
      float sum = shares[t] * dy[list.row * dim + d];
      for (int unit = 0; unit < units; ++unit) sum += d_hidden(t, unit) * weight(list.row, d, unit);
      out[t * dim + d] = sum;
    }
  }

  CLICKMILL_MATHS void unit_gradients(const List& list, int unit) const {
    float of_start = 0;
    float of_v = 0;
    float of_age = 0;
    for (int t = list.first; t < list.end; ++t) {
      of_age += slopes[t] * list.age(t);
      of_start += d_hidden(t, unit);
      of_v += slopes[t] * hidden[t * units + unit];
    }
    d_start[list.row * units + unit] = of_start;
    d_v[list.row * (units + 1) + unit] = of_v;
    if (unit == 0) d_v[list.row * (units + 1) + units] = of_age;
  }

  CLICKMILL_MATHS void weight_gradients(const List& list, int unit, int d) const {
    float sum = 0;
    for (int t = list.first; t < list.end; ++t) sum += d_hidden(t, unit) * items[t * dim + d];
    const int at = (2 * list.row * units + unit) * dim + d;
    d_w[at] = sum;
    d_w[at + units * dim] = sum * query[list.row * dim + d];
  }

  CLICKMILL_MATHS void query_gradient(int row, int d) const {
    float sum = 0;
    for (int unit = 0; unit < units; ++unit)
      sum += d_w[(2 * row * units + unit) * dim + d] * w[(dim + d) * units + unit];
    d_query[row * dim + d] = sum;
  }
};

}  // namespace clickmill::cuda
