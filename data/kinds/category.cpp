// A name, such as an id. Each distinct value has its own key.

#include "data/kinds/column_form.h"
#include "data/kinds/kinds.h"

namespace clickmill {
namespace {

class CategoryEncoder final : public EncoderOf<CategoryEncoder> {
 public:
  using EncoderOf::EncoderOf;

  std::optional<Key> encode(Cell cell, const Row& row) const override {
    const bool dots = row.may_hold_dots && cell.is_text() && cell_holds_dots(cell.text());
    if (dots && is_rounded_by_spreadsheet(cell.text()) && feature().has_form()) return std::nullopt;
    return name_key(cell, dots);
  }

  std::string expected(Cell /*cell*/, bool from_file) const override {
    return from_file ? "a whole id: a spreadsheet has rounded it; export the column as text, or if "
                       "it is a quantity train with it in data.numbers"
                     : "a whole id: it has been rounded";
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
