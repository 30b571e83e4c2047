// Checks that a dataset has both labels, and in an order that training can shuffle.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "proto/chunk.pb.h"

namespace clickmill {

// The labels of a sample, by where they were in their files.
class LabelOrder {
 public:
  void add(const std::string& file, uint64_t position, bool clicked) {
    by_file_[file].emplace_back(position, clicked);
  }
  // Whether the first or the last quarter of the sampled rows lacks a label, beyond any chance.
  bool looks_sorted() const;
  // Whether some eighth of some file has twice or half the click rate of all, beyond any chance.
  bool looks_uneven() const;

 private:
  std::map<std::string, std::vector<std::pair<uint64_t, bool>>> by_file_;
};

// Throws unless the files have both values of a task's label. `click_rate` is that of a sample,
// which can miss a rare one, so if it shows only one this reads on.
void require_both_labels(const std::vector<pb::Layout>& files, const pb::ModelSignature& signature,
                         int task, double click_rate);

}  // namespace clickmill
