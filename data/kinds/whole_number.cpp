// A column of whole numbers may hold ids or counts, and nothing in it says which. So it gives two
// features: its value as a name, and the bucket of its size.

#include <absl/container/flat_hash_set.h>

#include "data/kinds/buckets.h"
#include "data/kinds/kinds.h"

namespace clickmill {
namespace {

class SizeEncoder final : public EncoderOf<SizeEncoder, BucketEncoder> {
 public:
  using EncoderOf::EncoderOf;

  // What is not a number is still a name to the other feature, so it is no error here.
  std::optional<Key> encode(Cell cell, const Row& /*row*/) const override {
    const std::optional<double> number = cell.number();
    return number ? bucket_key(bucket(*number)) : missing_key();
  }
};

class WholeNumberSampler : public NameSampler {
 public:
  using NameSampler::NameSampler;

  bool see(std::string_view cell) override {
    constexpr int64_t kPlainlyText = 100;
    const std::optional<double> value = parse_number(cell);
    value ? values_.push_back(*value) : static_cast<void>(++texts_);
    return texts_ < kPlainlyText + std::ssize(values_);
  }

  // With few values, each has rows enough to learn from by itself.
  bool recognises(pb::Feature& /*feature*/) const override {
    constexpr size_t kFewest = 32;
    absl::flat_hash_set<double> distinct;
    for (size_t i = 0; i < values_.size() && distinct.size() < kFewest; ++i)
      distinct.insert(values_[i]);
    return distinct.size() == kFewest && texts_ * 10 <= std::ssize(values_);
  }

  void complete(pb::Feature& feature, const Context& context) override {
    NameSampler::complete(feature, context);
    set_bucket_edges(std::move(values_), context, feature);
  }

 private:
  std::vector<double> values_;
  int64_t texts_ = 0;
};

}  // namespace

constinit const Kind kSizeKind = {.name = "size",
                                  .shown_as = "whole number",
                                  .heading = "whole numbers",
                                  .title = "{} (size)",
                                  .commas = Kind::Commas::kWhole,
                                  .companion = &kIdKind,
                                  .encoder = Kind::make<Encoder, SizeEncoder>,
                                  .sampler = Kind::make<Sampler, WholeNumberSampler>};

}  // namespace clickmill
