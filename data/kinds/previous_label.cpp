// The label of the row before, which is the last feature of a model of sequences. It is known only
// once the rows are sorted, so link_row() writes its key.

#include "base/text/json.h"
#include "data/kinds/kinds.h"
#include "data/kinds/value_groups.h"

namespace clickmill {
namespace {

class PreviousLabelEncoder final : public EncoderOf<PreviousLabelEncoder> {
 public:
  using EncoderOf::EncoderOf;

  std::optional<Key> encode(Cell /*cell*/, const Row& /*row*/) const override {
    return missing_key();
  }

  void add_groups(const std::vector<std::string>& /*common*/, ValueGroups& groups) const override {
    groups.add("0", {previous_label_key(feature(), 0)});
    groups.add("1", {previous_label_key(feature(), 1)});
    groups.add("(none)", {previous_label_key(feature(), kNoLabel)});
  }

  void describe(Json& entry) const override {
    for (const float label : {0.0F, 1.0F, kNoLabel})
      entry["keys"].push_back(exported_key(previous_label_key(feature(), label)));
  }
};

}  // namespace

Key previous_label_key(const pb::Feature& feature, float label) {
  return hash_of(feature.seed(), 4, std::isnan(label) ? 2 : static_cast<int>(label));
}

constinit const Kind kPreviousLabelKind = {.name = "previous_label",
                                           .title = "the previous label",
                                           .has_column = false,
                                           .encoder = Kind::make<Encoder, PreviousLabelEncoder>};

}  // namespace clickmill
