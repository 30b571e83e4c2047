// A category of true and false, which may be in any letter case, or be written as 1 and 0.

#include "data/kinds/kinds.h"
#include "data/kinds/value_groups.h"

namespace clickmill {
namespace {

class TruthEncoder final : public EncoderOf<TruthEncoder> {
 public:
  explicit TruthEncoder(const pb::Feature& feature) : EncoderOf(feature) { encode_fill(); }

  std::optional<Key> encode(Cell cell, const Row& /*row*/) const override { return key_of(cell); }

  void add_groups(const std::vector<std::string>& common, ValueGroups& groups) const override {
    for (const std::string& value : common) groups.add_value(value, key_of(value));
  }

 private:
  Key key_of(Cell cell) const {
    const std::optional<float> truth = parse_label(cell);
    return name_key(truth ? Cell(*truth > 0 ? "true" : "false") : cell);
  }
};

class TruthSampler : public NameSampler {
 public:
  using NameSampler::NameSampler;

  bool see(std::string_view cell) override { return only_truths_ = parse_truth(cell).has_value(); }
  bool recognises(pb::Feature& /*feature*/) const override { return only_truths_; }

 private:
  bool only_truths_ = true;
};

}  // namespace

constinit const Kind kTruthKind = {.name = "truth",
                                   .shown_as = "category",
                                   .heading = "categories",
                                   .encoder = Kind::make<Encoder, TruthEncoder>,
                                   .sampler = Kind::make<Sampler, TruthSampler>};

}  // namespace clickmill
