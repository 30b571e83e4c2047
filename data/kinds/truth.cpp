// A category of yes and no, however they are written: 1 and 0, true and false, or t and f.

#include <absl/strings/ascii.h>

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
  std::optional<bool> truth_of(Cell cell) const {
    if (feature().has_form()) {
      if (const std::optional<bool> flag = parse_flag(cell)) return flag;
      const std::optional<double> number = cell.number();
      return number && *number != std::trunc(*number) ? std::optional(*number > 0.5) : std::nullopt;
    }
    // Formats 1 and 2 know fewer words, and take -1 for false.
    if (!cell.number()) return parse_truth(cell.is_text() ? cell.text() : "");
    const std::optional<float> label = parse_label(cell);
    return label ? std::optional(*label > 0) : std::nullopt;
  }

  Key key_of(Cell cell) const {
    const std::optional<bool> truth = truth_of(cell);
    return !truth ? name_key(cell) : *truth ? true_key_ : false_key_;
  }

  Key true_key_ = name_key("true");
  Key false_key_ = name_key("false");
};

class TruthSampler : public NameSampler {
 public:
  using NameSampler::NameSampler;

  // The letters f, n, t and y together are names.
  bool see(std::string_view cell) override {
    const std::optional<bool> flag = parse_flag(cell);
    only_truths_ = flag.has_value();
    if (flag && cell.size() == 1 && absl::ascii_isalpha(cell[0])) {
      const char before = std::exchange(letters_[*flag ? 1 : 0], cell[0]);
      only_truths_ = before == 0 || before == cell[0];
    }
    return only_truths_;
  }
  bool recognises(pb::Feature& /*feature*/) const override { return only_truths_; }

 private:
  bool only_truths_ = true;
  std::array<char, 2> letters_{};  // For no, and for yes.
};

}  // namespace

constinit const Kind kTruthKind = {.name = "truth",
                                   .shown_as = "category",
                                   .heading = "categories",
                                   .encoder = Kind::make<Encoder, TruthEncoder>,
                                   .sampler = Kind::make<Sampler, TruthSampler>};

}  // namespace clickmill
