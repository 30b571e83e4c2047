#pragma once

#include "data/kinds/encoder.h"
#include "data/kinds/sampler.h"

namespace clickmill {

// For the kinds whose key is the bucket that a number falls in.
class BucketEncoder : public Encoder {
 public:
  explicit BucketEncoder(const pb::Feature& feature);

  void add_groups(const std::vector<std::string>& common, ValueGroups& groups) const override;
  void describe(nlohmann::ordered_json& entry) const override;

 protected:
  // A binary search whose steps are conditional moves, since its branches would be coin tosses.
  size_t bucket(double value) const {
    size_t first = 0;
    for (size_t count = edges_.size() + 1; count > 1; count -= count / 2) {
      first += edges_[first + count / 2 - 1] <= value ? count / 2 : 0;
    }
    return first;
  }
  Key bucket_key(size_t bucket) const { return keys_[bucket]; }

 private:
  std::vector<double> edges_;
  std::vector<Key> keys_;
};

// Where to cut `values` into at most `buckets` buckets of about equal frequency.
std::vector<double> bucket_edges(std::vector<double> values, int buckets);
// Gives `feature` as many such buckets as suit the dataset.
void set_bucket_edges(std::vector<double> values, const Sampler::Context& context,
                      pb::Feature& feature);

}  // namespace clickmill
