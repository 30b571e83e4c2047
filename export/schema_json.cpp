// Every key that does not come from hashing a value is written out, so a reader needs only XXH3.

#include "base/text/json.h"
#include "data/cells/cell_rules.h"
#include "data/kinds/kinds.h"
#include "export/formats.h"
#include "export/score.py.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

Json feature_json(const pb::Feature& feature) {
  const std::unique_ptr<Encoder> encoder = encoder_of(feature);
  Json json = {{"name", feature.name()},
               {"kind", feature.kind()},
               {"seed", exported_key(encoder->name_seed())},
               {"missing", exported_key(encoder->missing_key())},
               {"rare", exported_key(oov_key(feature))}};
  if (is_list(feature)) json["pooling"] = feature.pooling() == pb::Feature::SUM ? "sum" : "mean";
  if (const pb::ColumnForm& form = feature.form(); feature.has_form()) {
    const auto all = [](const auto& each) { return std::vector(each.begin(), each.end()); };
    json["form"] = {{"named_markers", all(form.named_markers())},
                    {"whole_numbers", form.whole_numbers()},
                    {"few_numbers", all(form.few_numbers())},
                    {"unpadded", form.unpadded()},
                    {"day_first", form.date_order() == pb::ColumnForm::DAY_FIRST},
                    {"month_first", form.date_order() == pb::ColumnForm::MONTH_FIRST},
                    {"digits_are_dates", form.digits_are_dates()}};
  }
  encoder->describe(json);
  return json;
}

Json rules_json() {
  return {{"missing_markers", rules::kMissingMarkers},
          {"missing_markers_any_case", rules::kMissingMarkersAnyCase},
          {"absent_words", rules::kAbsentWords},
          {"absent_words_any_case", rules::kAbsentWordsAnyCase},
          {"unknown_label", rules::kUnknownLabel},
          {"true_words", rules::kTrueWords},
          {"false_words", rules::kFalseWords},
          {"yes_words", rules::kYesWords},
          {"no_words", rules::kNoWords},
          {"least_rounded_id", rules::kLeastRoundedId},
          {"month_names", rules::kMonthNames},
          {"two_digit_year_pivot", rules::kTwoDigitYearPivot},
          {"earliest_year", rules::kEarliestYear},
          {"latest_year", rules::kLatestYear},
          {"earliest_unix_time", rules::kEarliestUnixTime},
          {"latest_unix_time", rules::kLatestUnixTime},
          {"never_times", rules::kNeverTimes},
          {"item_separator", std::string(1, kItemSeparator)},
          {"item_edges", rules::kItemEdges},
          {"most_list_items", rules::kMostListItems},
          {"vector_separators", rules::kVectorSeparators},
          {"vector_spaces", rules::kVectorSpaces}};
}

}  // namespace

std::string schema_as_json(const pb::Manifest& model) {
  const pb::ModelSignature& signature = model.signature();
  const auto names = [](const auto& each) { return std::vector(each.begin(), each.end()); };
  Json json = {{"format", 1},
               {"model", model_name(model)},
               {"label", label_name(signature)},
               {"weight", signature.weight()},
               {"columns", names(signature.columns())},
               {"quotes", read_settings<DataSettings>(to_values(model.settings())).quotes}};
  if (signature.tasks_size() > 1) json["labels"] = label_names(signature);
  json["rules"] = rules_json();
  json["plain_numbers"] = signature.plain_numbers();
  for (const auto [list, candidate] : history_links(signature))
    json["matches"].push_back({list, candidate});
  // In the order of the graph's inputs: table by table.
  for (int t = 0; t < signature.tables_size(); ++t) {
    for (const std::vector<HistoryLink>& links : parallel_histories(signature)) {
      if (std::cmp_not_equal(signature.features(links[0].list).table(), t)) continue;
      json["histories"].push_back(Json::array());
      for (const HistoryLink& link : links) json["histories"].back().push_back(link.list);
    }
  }
  if (signature.has_sequence()) {
    json["sequence"] = {{"key", names(signature.sequence().key())},
                        {"time", signature.sequence().time()},
                        {"unique", signature.unique()},
                        {"window", signature.sequence().window()}};
  }
  for (const pb::Feature& feature : signature.features())
    json["fields"].push_back(feature_json(feature));
  const std::vector<TableFields> fields = fields_by_table(signature);
  for (int t = 0; t < signature.tables_size(); ++t) {
    Json table = {{"prefix", name_in(signature.tables(t), "")}};
    if (fields[t].of_crosses) {
      for (const pb::Cross& cross : signature.crosses())
        table["crosses"].push_back(names(cross.features()));
    } else {
      table["fields"] = fields[t].features;
    }
    json["tables"].push_back(table);
  }
  return json_text(json, 1) + "\n";
}

std::string_view score_script() { return kScoreScript; }

}  // namespace clickmill
