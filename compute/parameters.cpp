#include "compute/parameters.h"

#include <algorithm>
#include <cmath>

#include <glog/logging.h>

#include "base/random.h"

namespace clickmill {

Init Init::lecun(int64_t inputs) { return {0, std::sqrt(1.0 / static_cast<double>(inputs))}; }

Init Init::he(int64_t inputs, double gain) {
  return {0, gain * std::sqrt(2.0 / static_cast<double>(inputs))};
}

std::vector<float> Parameter::start(uint64_t seed) const {
  Random random(hash_bytes(name, seed));
  std::vector<float> values(size_of(shape));
  for (float& value : values) {
    value = static_cast<float>(init.mean + init.deviation * random.bell());
  }
  return values;
}

int Parameters::declare(const Parameter& parameter) {
  const auto known = std::ranges::find(all_, parameter.name, &Parameter::name);
  if (known != all_.end()) {
    CHECK(known->shape == parameter.shape) << parameter.name << " is declared with two shapes";
    return static_cast<int>(known - all_.begin());
  }
  all_.push_back(parameter);
  arena_size_ = 0;
  for (const bool statistics : {false, true}) {
    trained_size_ = arena_size_;
    for (Parameter& each : all_) {
      if (each.statistic != statistics) continue;
      each.offset = arena_size_;
      arena_size_ += round_up(size_of(each.shape), kLineFloats);
    }
  }
  return static_cast<int>(all_.size()) - 1;
}

}  // namespace clickmill
