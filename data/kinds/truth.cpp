// A category of yes and no, however they are written: 1 and 0, true and false, or t and f.

#include <set>

#include <absl/strings/ascii.h>

#include "data/kinds/column_form.h"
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
      Text buffer;  // 0.75 may have been rounded to 1.
      return cell.with_text([&](std::string_view text) {
        return parse_flag(usual_spelling(text, feature().form(), buffer));
      });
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

  bool see(std::string_view cell) override {
    const std::optional<bool> flag = parse_flag(cell);
    std::set<std::string, std::less<>>& own = flag ? spellings_[*flag ? 1 : 0] : others_;
    if (!own.contains(cell)) own.emplace(cell);
    return others_.size() <= kMostOthers;
  }

  // A flag may have another value or two, such as -1 or unknown. But where t, y and x all turn up,
  // each is a name of its own.
  bool recognises(pb::Feature& /*feature*/) const override {
    const auto is_letter = [](const std::string& cell) {
      return cell.size() == 1 && absl::ascii_isalpha(cell[0]);
    };
    return others_.size() <= kMostOthers && std::ranges::all_of(spellings_, [&](const auto& own) {
             return others_.empty() ? std::ranges::count_if(own, is_letter) <= 1 : own.size() == 1;
           });
  }

 private:
  static constexpr size_t kMostOthers = 2;

  std::array<std::set<std::string, std::less<>>, 2> spellings_;  // Of no, and of yes.
  std::set<std::string, std::less<>> others_;
};

}  // namespace

constinit const Kind kTruthKind = {.name = "truth",
                                   .shown_as = "category",
                                   .heading = "categories",
                                   .encoder = Kind::make<Encoder, TruthEncoder>,
                                   .sampler = Kind::make<Sampler, TruthSampler>};

}  // namespace clickmill
