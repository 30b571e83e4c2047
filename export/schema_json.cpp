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

Json field_json(const pb::Field& field, int index) {
  const FieldEncoder encoder(field, index);
  Json json = {{"name", field.name()},
               {"kind", absl::AsciiStrToLower(pb::Field::Kind_Name(field.kind()))},
               {"seed", hex(encoder.seed())},
               {"missing", hex(encoder.category(""))},
               {"rare", hex(oov_key(index))}};
  switch (field.kind()) {
    case pb::Field::FREQUENCY:
      json["counts"] = Json::array();
      for (int i = 0; i < field.repeated_keys_size(); ++i)
        json["counts"].push_back({hex(field.repeated_keys(i)), field.frequencies(i)});
      [[fallthrough]];
    case pb::Field::NUMBER:
      json["edges"] = std::vector(field.edges().begin(), field.edges().end());
      for (const Key key : encoder.bucket_keys()) json["keys"].push_back(hex(key));
      if (field.has_missing_number()) json["missing_number"] = field.missing_number();
      if (const std::optional<double> fill = parse_number(field.fill())) json["fill"] = *fill;
      break;
    case pb::Field::WEEKDAY:
    case pb::Field::HOUR_OF_DAY:
      json["any_time"] = field.any_time();
      for (unsigned part = 0; part < (field.kind() == pb::Field::WEEKDAY ? 7 : 24); ++part)
        json["keys"].push_back(hex(encoder.time_key(part)));
      break;
    case pb::Field::PREVIOUS_LABEL:
      for (const float label : {0.0F, 1.0F, kNoLabel})
        json["keys"].push_back(hex(previous_label_key(index, label)));
      break;
    case pb::Field::LIST:
      json["separator"] = field.list_separator();
      json["several_separators"] = field.several_separators();
      json["brackets"] = field.brackets();
      break;
    default:
      break;
  }
  return json;
}

}  // namespace

std::string schema_as_json(const pb::Manifest& model) {
  const pb::Schema& schema = model.schema();
  const auto names = [](const auto& each) { return std::vector(each.begin(), each.end()); };
  Json json = {{"format", 1},
               {"model", model_name(model)},
               {"label", schema.label()},
               {"weight", schema.weight()},
               {"columns", names(schema.columns())},
               {"quotes", read_settings<DataSettings>(to_values(model.settings())).quotes}};
  if (schema.has_sequence()) {
    json["sequence"] = {{"key", names(schema.sequence().key())},
                        {"time", schema.sequence().time()},
                        {"unique", schema.unique()},
                        {"window", schema.sequence().window()}};
  }
  for (int f = 0; f < schema.fields_size(); ++f)
    json["fields"].push_back(field_json(schema.fields(f), f));
  return json_text(json, 1) + "\n";
}

std::string_view score_script() { return kScoreScript; }

}  // namespace clickmill
