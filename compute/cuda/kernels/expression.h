// Fused element-wise work: a short program for a stack machine whose stack is in registers. All
// threads take the same branches, and each decodes a term once for several elements.
#pragma once

#include <utility>
#include <variant>

#include "compute/cuda/kernels/grid.h"

namespace clickmill::cuda {

// Neighbouring axes that a broadcast operand has in full.
struct AxisRun {
  Divisor below;  // The result's elements in the axes after these.
  Divisor extent;
  int stride = 0;  // In the operand.
};

struct Operand {
  static constexpr int kMostRuns = 2;

  void* address = nullptr;
  float constant = 0;
  int run_count = 0;
  AxisRun runs[kMostRuns];

  CLICKMILL_MATHS int source_of(int element) const {
    int source = 0;
    CLICKMILL_UNROLL(kMostRuns)
    for (int i = 0; i < kMostRuns; ++i) {
      const AxisRun& run = runs[i];
      if (i < run_count) source += run.extent.remainder(run.below.quotient(element)) * run.stride;
    }
    return source;
  }

  // For a narrow store, whose first run gives the length of a row and the padding after it.
  CLICKMILL_MATHS int padded(int element) const {
    return element + runs[0].below.quotient(element) * runs[0].stride;
  }
};

struct Term {
  enum Kind : uint8_t {
    // These push.
    kLoad,
    kLoadBroadcast,
    kConstant,
    kUniform,  // Its operand is the address of the stream's key.
    // These write the top of the stack, and leave it there.
    kStore,
    kStoreNarrow,
    // These replace their arguments.
    kUnary,
    kBinary,
    kBinarySwapped,  // The first argument is on top.
  };

  Kind kind;
  uint8_t which;  // An operand, or an alternative of fn::Function.
};

struct Values {
  float at[Elements::kMost];
};

// It borrows its terms and operands, which must need a stack of no more than 4.
struct Evaluator {
  const Term* terms;
  int term_count;
  const Operand* operands;

  CLICKMILL_MATHS Values evaluate(const Elements& elements) const {
    Values top{};
    Values second{};
    Values third{};
    Values fourth{};
    CLICKMILL_UNROLL(1)
    for (int t = 0; t < term_count; ++t) {
      const Term term = terms[t];
      if (term.kind <= Term::kUniform) {
        fourth = third;
        third = second;
        second = top;
        top = load(term.kind, operands[term.which], elements);
      } else if (term.kind <= Term::kStoreNarrow) {
        store(term.kind, operands[term.which], elements, top);
      } else {
        const Values a = term.kind == Term::kBinary ? second : top;
        const Values b = term.kind == Term::kBinary ? top : second;
        apply(term.which, a, b, top, std::make_index_sequence<std::variant_size_v<fn::Function>>());
        if (term.kind == Term::kUnary) continue;
        second = third;
        third = fourth;
      }
    }
    return top;
  }

 private:
  template <class Read>
  CLICKMILL_MATHS static Values each(const Elements& elements, const Read& read) {
    Values values;
    CLICKMILL_UNROLL(Elements::kMost)
    for (int i = 0; i < Elements::kMost; ++i) {
      values.at[i] = i < elements.count ? read(elements[i]) : 1;
    }
    return values;
  }

  CLICKMILL_MATHS static Values load(Term::Kind kind, const Operand& operand,
                                     const Elements& elements) {
    const auto* numbers = static_cast<const float*>(operand.address);
    if (kind == Term::kLoad) return each(elements, [&](int at) { return numbers[at]; });
    if (kind == Term::kConstant) return each(elements, [&](int) { return operand.constant; });
    if (kind == Term::kLoadBroadcast) {
      return each(elements, [&](int at) { return numbers[operand.source_of(at)]; });
    }
    const uint64_t key = *static_cast<const uint64_t*>(operand.address);
    return each(elements, [&](int at) { return fn::uniform(key, at); });
  }

  CLICKMILL_MATHS static void store(Term::Kind kind, const Operand& operand,
                                    const Elements& elements, const Values& values) {
    CLICKMILL_UNROLL(Elements::kMost)
    for (int i = 0; i < Elements::kMost; ++i) {
      if (i >= elements.count) continue;
      if (kind == Term::kStore) {
        static_cast<float*>(operand.address)[elements[i]] = values.at[i];
      } else {
        static_cast<uint16_t*>(operand.address)[operand.padded(elements[i])] =
            fn::to_bfloat(values.at[i]);
      }
    }
  }

  template <class F>
  CLICKMILL_MATHS static bool apply_one(const Values& a, const Values& b, Values& result) {
    CLICKMILL_UNROLL(Elements::kMost)
    for (int i = 0; i < Elements::kMost; ++i) {
      if constexpr (fn::Unary<F>) {
        result.at[i] = F::value(a.at[i]);
      } else {
        result.at[i] = F::value(a.at[i], b.at[i]);
      }
    }
    return true;
  }

  template <size_t... kIndex>
  CLICKMILL_MATHS static bool apply(size_t function, const Values& a, const Values& b,
                                    Values& result, std::index_sequence<kIndex...> /*all*/) {
    return ((function == kIndex &&
             apply_one<std::variant_alternative_t<kIndex, fn::Function>>(a, b, result)) ||
            ...);
  }
};

}  // namespace clickmill::cuda
