// A column of whole numbers may hold ids or counts, and nothing in it says which. So it gives two
// features: its value as a name, and the bucket of its size. So does a column of versions, in
// which 9.1 and 9.10 are two values.

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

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

class VersionSampler : public WholeNumberSampler {
 public:
  explicit VersionSampler(const pb::Feature& feature)
      : WholeNumberSampler(feature),
        named_so_(absl::StrContains(absl::AsciiStrToLower(feature.name()), "version")) {}

  bool see(std::string_view cell) override {
    const size_t point = cell.find('.');
    if (point != std::string_view::npos && has_only(cell, "0123456789.")) {
      const std::string_view minor = cell.substr(point + 1);
      has_tens_ = has_tens_ || (minor.size() > 1 && minor.ends_with('0'));
      has_ones_ = has_ones_ || minor.size() == 1;
      decimal_ = minor.size() > 1 && minor.starts_with('0');
    }
    plain_ = WholeNumberSampler::see(cell);
    return plain_ && !decimal_;
  }

  // A program writes all its decimals to one length, or none with a last 0. And it writes 9.05.
  bool recognises(pb::Feature& /*feature*/) const override {
    return plain_ && !decimal_ && (named_so_ ? has_tens_ || has_ones_ : has_tens_ && has_ones_);
  }

 private:
  bool named_so_;
  bool plain_ = true;  // Whether the cells are mostly numbers.
  bool has_tens_ = false;
  bool has_ones_ = false;
  bool decimal_ = false;
};

}  // namespace

constinit const Kind kVersionKind = {.name = "version",
                                     .shown_as = "version",
                                     .heading = "versions",
                                     .title = "{} (size)",
                                     .companion = &kIdKind,
                                     .encoder = Kind::make<Encoder, SizeEncoder>,
                                     .sampler = Kind::make<Sampler, VersionSampler>};

constinit const Kind kSizeKind = {.name = "size",
                                  .shown_as = "whole number",
                                  .heading = "whole numbers",
                                  .title = "{} (size)",
                                  .commas = Kind::Commas::kWhole,
                                  .companion = &kIdKind,
                                  .encoder = Kind::make<Encoder, SizeEncoder>,
                                  .sampler = Kind::make<Sampler, WholeNumberSampler>};

}  // namespace clickmill
