#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "base/bytes.h"
#include "net/channel.h"
#include "proto/table.pb.h"

namespace clickmill {

// The parts of the merged tower (the dense network that workers train together) that one shard
// server holds.
class TowerParts {
 public:
  void set(uint64_t id, const RawFrame& values) {
    Part& part = parts_[id] = {std::vector<float>(values.size() / sizeof(float))};
    copy_floats(part.values.data(), values.data(), part.values.size());
  }

  // Adds or averages what was sent, if anything, and returns the part.
  RawFrame merge(const pb::TableRequest& request, const RawFrame& sent) {
    auto& [part, averaged] = parts_[request.id()];
    if (sent.size() == bytes_of(part).size()) {
      const void* values = sent.data();
      const bool average = request.kind() == pb::TableRequest::AVERAGE_TOWER;
      const float scale =
          average ? std::max(request.scale(), 1 / static_cast<float>(++averaged)) : request.scale();
      const float kept = average ? 1 - scale : 1;
      for (size_t i = 0; i < part.size(); ++i)
        part[i] = kept * part[i] + scale * read_at<float>(values, i);
    }
    return {part.data(), bytes_of(part).size()};
  }

 private:
  struct Part {
    std::vector<float> values;
    int64_t averaged = 0;
  };

  std::map<uint64_t, Part> parts_;
};

}  // namespace clickmill
