// Attention over one batch row's list. The row's query is folded into the weights first, so that
// an item costs one small product.
#pragma once

#include "compute/cpu/kernels/small_product.h"

namespace clickmill::cpu {
namespace {

// The attention over a list that has items, worked out in scratch.
struct AttendedList {
  AttendedList(const Attention& a, int row, float* scratch)
      : count(a.lists.count(row)),
        items(a.items + a.lists.first(row) * a.dim),
        matrix(scratch),
        hidden(matrix + a.dim * a.units),
        shares(hidden + count * a.units) {
    const int64_t units = a.units;
    for (int64_t d = 0; d < a.dim; ++d) {
      const float query = a.query[row * a.dim + d];
      const float* w = a.w + d * units;
      const float* paired = w + a.dim * units;
      float* to = matrix + d * units;
      for_lanes(units, [=]<class V>(V, int64_t i) CLICKMILL_INLINE {
        multiply_add(V(query), V::load(paired + i), V::load(w + i)).store(to + i);
      });
    }
    const float* start = a.start + row * units;
    small_product({count, units, a.dim, items, a.dim, 1, matrix, units},
                  [=, all = hidden]<class V>(V sum, int64_t item, int64_t unit) CLICKMILL_INLINE {
                    max(V(0), sum + V::load(start + unit)).store(all + item * units + unit);
                  });
    float highest = -3e38F;
    for (int64_t t = 0; t < count; ++t) {
      shares[t] = dot(hidden + t * units, a.v, units) + a.v[units] * a.ages[t - count];
      highest = shares[t] > highest ? shares[t] : highest;
    }
    float* own = shares;
    for_lanes(count, [=]<class V>(V, int64_t i) CLICKMILL_INLINE {
      exp(max(V(-80), V::load(own + i) - V(highest))).store(own + i);
    });
    const float factor = 1 / sum_of(own, count);
    for_lanes(count, [=]<class V>(V, int64_t i)
                         CLICKMILL_INLINE { (V::load(own + i) * V(factor)).store(own + i); });
  }

  CLICKMILL_INLINE static float dot(const float* a, const float* b, int64_t length) {
    return sum_over(length, [=]<class V>(V, int64_t i)
                                CLICKMILL_INLINE { return V::load(a + i) * V::load(b + i); });
  }

  int64_t count;
  const float* items;
  float* matrix;
  float* hidden;  // [count, units], after the ReLU.
  float* shares;
};

inline void attend(const Attention& a, int row, float* scratch) {
  float* pooled = a.pooled + row * a.dim;
  if (a.lists.count(row) == 0) return fill(pooled, a.dim, 0);
  const AttendedList list(a, row, scratch);
  store_product({1, a.dim, list.count, list.shares, 0, 1, list.items, a.dim}, pooled, a.dim);
}

// Replaces the list's hidden units by their gradient, and adds to those of `start` and v.
inline void unit_gradients(const Attention& a, const AttendedList& list, int row, float* d_v) {
  float* slopes = list.shares + list.count;
  for (int64_t t = 0; t < list.count; ++t)
    slopes[t] = AttendedList::dot(list.items + t * a.dim, a.dy + row * a.dim, a.dim);
  const float mean = AttendedList::dot(slopes, list.shares, list.count);
  for (int64_t t = 0; t < list.count; ++t) slopes[t] = (slopes[t] - mean) * list.shares[t];
  d_v[a.units] += AttendedList::dot(slopes, a.ages - list.count, list.count);

  for_lanes(a.units, [&]<class V>(V, int64_t i) CLICKMILL_INLINE {
    const V v = V::load(a.v + i);
    V of_start(0);
    V of_v(0);
    float* hidden = list.hidden + i;
    for (int64_t t = 0; t < list.count; ++t, hidden += a.units) {
      const V unit = V::load(hidden);
      const V gradient = if_greater(unit, V(0), V(slopes[t]) * v);
      of_v = multiply_add(V(slopes[t]), unit, of_v);
      of_start = of_start + gradient;
      gradient.store(hidden);
    }
    of_start.store(a.d_start + row * a.units + i);
    of_v.add_to(d_v + i);
  });
}

inline void attend_gradient(const Attention& a, int row, float* scratch, float* sums) {
  const int64_t dim = a.dim;
  const int64_t size = dim * a.units;
  float* d_query = a.d_query + row * dim;
  fill(d_query, dim, 0);
  if (a.lists.count(row) == 0) return fill(a.d_start + row * a.units, a.units, 0);
  const AttendedList list(a, row, scratch);
  unit_gradients(a, list, row, sums + 2 * size);

  const float* query = a.query + row * dim;
  const float* w = a.transposed_w;
  float* matrix = list.matrix;
  for (int64_t at = 0; at < size; at += dim) {
    for_lanes(dim, [=]<class V>(V, int64_t i) CLICKMILL_INLINE {
      multiply_add(V::load(query + i), V::load(w + size + at + i), V::load(w + at + i))
          .store(matrix + at + i);
    });
  }
  float* d_items = a.d_items + a.lists.first(row) * dim;
  const float* dy = a.dy + row * dim;
  small_product(
      {list.count, dim, a.units, list.hidden, a.units, 1, matrix, dim},
      [=, shares = list.shares]<class V>(V sum, int64_t item, int64_t i) CLICKMILL_INLINE {
        multiply_add(V(shares[item]), V::load(dy + i), sum).store(d_items + item * dim + i);
      });
  small_product({a.units, dim, list.count, list.hidden, 1, a.units, list.items, dim},
                [=]<class V>(V sum, int64_t unit, int64_t i) CLICKMILL_INLINE {
                  const int64_t at = unit * dim + i;
                  sum.add_to(sums + at);
                  (sum * V::load(query + i)).add_to(sums + size + at);
                  (sum * V::load(w + size + at)).add_to(d_query + i);
                });
}

}  // namespace
}  // namespace clickmill::cpu
