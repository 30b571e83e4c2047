// A column of whole numbers may hold ids or counts, and nothing in it says which. So it gives two
// features: its value as a name, and the bucket of its size. So does a column of versions, in
// which 9.1 and 9.10 are two values.

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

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

bool is_name_of_version(const std::string& name) {
  return absl::StrContains(absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"conversion", ""}}),
                           "version");
}

class VersionSampler : public WholeNumberSampler {
 public:
  explicit VersionSampler(const pb::Feature& feature)
      : WholeNumberSampler(feature), named_as_version_(is_name_of_version(feature.name())) {}

  bool see(std::string_view cell) override {
    const size_t point = cell.find('.');
    if (point != std::string_view::npos && has_only(cell, "0123456789.")) {
      const std::string_view minor = cell.substr(point + 1);
      has_point_ = true;
      has_last_zero_ = has_last_zero_ || (minor.size() > 1 && minor.ends_with('0'));
      has_one_digit_ = has_one_digit_ || minor.size() == 1;
      if (minor.size() > 1 && minor.starts_with('0') && !named_as_version_) possible_ = false;
    }
    return possible_ = WholeNumberSampler::see(cell) && possible_;
  }

  // A program writes all its decimals to one length, or none with a last 0. And it writes 9.05.
  bool recognises(pb::Feature& /*feature*/) const override {
    return possible_ && (named_as_version_ ? has_point_ : has_last_zero_ && has_one_digit_);
  }

 private:
  bool named_as_version_;
  bool possible_ = true;
  bool has_point_ = false;
  bool has_last_zero_ = false;  // As 9.10 has.
  bool has_one_digit_ = false;  // As 9.2 has.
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
