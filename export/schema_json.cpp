// Every key that does not come from hashing a value is written out, so a reader needs only XXH3.

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "base/text/json.h"
#include "data/encode/encoder.h"
#include "data/encode/rows.h"
#include "export/formats.h"
#include "export/score.py.h"
#include "proto/setting_values.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

// Keys are written as text, since many JSON readers would round a 64-bit number.
std::string hex(uint64_t key) { return fmt::format("{:016x}", key); }

Json feature_json(const pb::Feature& feature, int index) {
  const FeatureEncoder encoder(feature, index);
  Json json = {{"name", feature.name()},
               {"kind", absl::AsciiStrToLower(pb::Feature::Kind_Name(feature.kind()))},
               {"seed", hex(encoder.seed())},
               {"missing", hex(encoder.category(""))},
               {"rare", hex(oov_key(index))}};
  switch (feature.kind()) {
    case pb::Feature::FREQUENCY:
      json["counts"] = Json::array();
      for (int i = 0; i < feature.repeated_keys_size(); ++i)
        json["counts"].push_back({hex(feature.repeated_keys(i)), feature.frequencies(i)});
      [[fallthrough]];
    case pb::Feature::NUMBER:
      json["edges"] = std::vector(feature.edges().begin(), feature.edges().end());
      for (const Key key : encoder.bucket_keys()) json["keys"].push_back(hex(key));
      if (feature.has_missing_number()) json["missing_number"] = feature.missing_number();
      if (const std::optional<double> fill = parse_number(feature.fill())) json["fill"] = *fill;
      break;
    case pb::Feature::WEEKDAY:
    case pb::Feature::HOUR_OF_DAY:
      json["any_time"] = feature.any_time();
      for (unsigned part = 0; part < (feature.kind() == pb::Feature::WEEKDAY ? 7 : 24); ++part)
        json["keys"].push_back(hex(encoder.time_key(part)));
      break;
    case pb::Feature::PREVIOUS_LABEL:
      for (const float label : {0.0F, 1.0F, kNoLabel})
        json["keys"].push_back(hex(previous_label_key(index, label)));
      break;
    case pb::Feature::LIST:
      json["separator"] = feature.list_separator();
      json["several_separators"] = feature.several_separators();
      json["brackets"] = feature.brackets();
      break;
    default:
      break;
  }
  return json;
}

}  // namespace

std::string schema_as_json(const pb::Manifest& model) {
  const pb::ModelSignature& signature = model.signature();
  const auto names = [](const auto& each) { return std::vector(each.begin(), each.end()); };
  Json json = {{"format", 1},
               {"model", model_name(model)},
               {"label", signature.label()},
               {"weight", signature.weight()},
               {"columns", names(signature.columns())},
               {"quotes", read_settings<DataSettings>(to_values(model.settings())).quotes}};
  if (signature.has_sequence()) {
    json["sequence"] = {{"key", names(signature.sequence().key())},
                        {"time", signature.sequence().time()},
                        {"unique", signature.unique()},
                        {"window", signature.sequence().window()}};
  }
  for (int f = 0; f < signature.features_size(); ++f)
    json["fields"].push_back(feature_json(signature.features(f), f));
  return json_text(json, 1) + "\n";
}

std::string_view score_script() { return kScoreScript; }

}  // namespace clickmill
