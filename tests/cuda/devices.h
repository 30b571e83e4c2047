// Runs graphs on the CUDA back end: on the stand-in, and on a GPU where there is one.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include "tests/compute/harness.h"

namespace clickmill {

using Precision = ComputeSettings::Precision;

enum class Target { kStandIn, kGpu };

std::string name_of(Target target);
// Why the target cannot be used here. That fails the test if CLICKMILL_NEEDS_GPU is set.
std::optional<std::string> why_absent(Target target);
// `backwards` is the stand-in's order.
std::unique_ptr<Backend> open_backend(Target target, const Parameters& parameters,
                                      Precision precision, bool backwards = false);

reference::Results run_on(Target target, const GraphCase& test, Precision precision,
                          bool backwards = false);

inline const auto kTargets = testing::Values(Target::kStandIn, Target::kGpu);

template <class Case>
class OnTarget : public testing::TestWithParam<std::tuple<Target, Case>> {
 protected:
  void SetUp() override {
    if (const auto why = why_absent(target())) GTEST_SKIP() << *why;
  }
  Target target() const { return std::get<0>(this->GetParam()); }
  const Case& each() const { return std::get<1>(this->GetParam()); }
};

}  // namespace clickmill
