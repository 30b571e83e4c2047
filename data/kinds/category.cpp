// A name, such as an id. Each distinct value has its own key.

#include "data/kinds/kinds.h"

namespace clickmill {
namespace {

class CategoryEncoder final : public EncoderOf<CategoryEncoder> {
 public:
  using EncoderOf::EncoderOf;

  std::optional<Key> encode(Cell cell, const Row& row) const override {
    return name_key(cell, row.may_hold_dots);
  }
};

std::vector<Declaration> declared_categories(const DataSettings& settings) {
  return {{"data.categories", settings.categories, with_kind(kCategoryKind)}};
}

}  // namespace

constinit const Kind kCategoryKind = {.name = "category",
                                      .shown_as = "category",
                                      .heading = "categories",
                                      .commas = Kind::Commas::kWhole,
                                      .encoder = Kind::make<Encoder, CategoryEncoder>,
                                      .sampler = Kind::make<Sampler, NameSampler>,
                                      .declarations = declared_categories};

// The same, as the second feature of a column of whole numbers.
constinit const Kind kIdKind = {
    .name = "id", .commas = Kind::Commas::kWhole, .encoder = Kind::make<Encoder, CategoryEncoder>};

}  // namespace clickmill
