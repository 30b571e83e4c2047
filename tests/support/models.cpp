#include "tests/support/models.h"

#include <algorithm>
#include <cctype>

#include "models/catalog.h"

namespace clickmill {

SettingValues ModelVariant::settings() const {
  SettingValues values = {{"model.name", {model}}};
  const size_t equals = option.find('=');
  if (!option.empty()) values[option.substr(0, equals)] = {option.substr(equals + 1)};
  return values;
}

Words ModelVariant::arguments() const {
  return Words{"--model", model} + (option.empty() ? Words{} : Words{"--set", option});
}

std::vector<ModelVariant> default_models() {
  std::vector<ModelVariant> variants;
  for (const Model& model : all_models()) variants.push_back({std::string(model.name), ""});
  return variants;
}

std::vector<ModelVariant> model_variants() {
  std::vector<ModelVariant> variants = default_models();
  variants.insert(variants.end(),
                  {
                      {"fide", "model.gate=scalar"},       {"fide", "model.bilinear=each"},
                      {"fide", "model.bilinear=all"},      {"deepfm", "model.dropout=0.5"},
                      {"fide", "model.gate=none"},         {"fide", "model.deep=mlp"},
                      {"fide", "model.attention=false"},   {"fide", "model.squeeze=max"},
                      {"sefm", "model.bit=false"},         {"sefm", "model.attention=false"},
                      {"sefm", "model.positive_bit=true"}, {"ladder", "model.dim=3"},
                      {"ladder", "model.cross_layers=2"},  {"ladder", "model.reconstruction=0"},
                      {"lr", "model.gate=vector"},         {"lr", "model.deep=hgr"},
                      {"fm", "model.gate=scalar"},         {"fm", "model.deep=hgr"},
                      {"xdeepfm", "model.deep=hgr"},       {"gru", "model.gate=vector"},
                      {"dcnv2", "model.stacked=true"},     {"dcnv2", "model.cross_rank=2"},
                  });
  return variants;
}

std::string variant_name(const testing::TestParamInfo<ModelVariant>& each) {
  std::string name = each.param.model;
  if (!each.param.option.empty()) name += each.param.option.substr(each.param.option.find('.'));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

}  // namespace clickmill
