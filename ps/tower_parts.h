#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "base/bytes.h"
#include "proto/table.pb.h"

namespace clickmill {

// The parts of the merged tower (the dense network that workers train together) that one shard
// server holds.
class TowerParts {
 public:
  void set(uint64_t id, std::string_view values) {
    Part& part = parts_[id] = {std::vector<float>(values.size() / sizeof(float))};
    copy_floats(part.values.data(), values.data(), part.values.size());
  }

  // Adds or averages what was sent, if anything, and returns the part.
  std::string_view merge(const pb::Operation& operation, std::string_view sent) {
    auto& [part, averaged] = parts_[operation.id()];
    if (sent.size() == bytes_of(part).size()) {
      const bool average = operation.kind() == pb::Operation::AVERAGE_TOWER;
      const float scale = average ? std::max(operation.scale(), 1 / static_cast<float>(++averaged))
                                  : operation.scale();
      const float kept = average ? 1 - scale : 1;
      float* values = part.data();
      for (size_t i = 0, count = part.size(); i < count; ++i)
        values[i] = kept * values[i] + scale * read_at<float>(sent.data(), i);
    }
    return bytes_of(part);
  }

 private:
  struct Part {
    std::vector<float> values;
    int64_t averaged = 0;
  };

  std::map<uint64_t, Part> parts_;
};

}  // namespace clickmill
