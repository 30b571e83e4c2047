#include "data/schema/presets.h"

#include <algorithm>

#include "data/text/table_head.h"

namespace clickmill {
namespace {

Preset criteo() {
  const Preset::Names features = criteo_fields();
  return {.name = "Criteo",
          .marks = features,
          .row_ids = {"id"},
          .kinds = {.numbers = {features.begin(), features.begin() + kCriteoCounts}}};
}

Preset avazu() {
  return {.name = "Avazu",
          .marks = {"hour", "C1", "banner_pos", "site_id", "site_domain", "app_id", "app_domain",
                    "device_id", "device_ip", "device_conn_type", "C14", "C21"},
          .label = "click",
          .row_ids = {"id"},
          .kinds = {.hours = {"hour"}}};
}

// The 2009 skill builder as it was published. An answer has a row for each of its skills.
Preset assistments() {
  return {.name = "ASSISTments",
          .marks = {"order_id", "assignment_id", "user_id", "problem_id", "correct"},
          .label = "correct",
          .leaks = {"attempt_count", "ms_first_response", "hint_count", "overlap_time", "answer_id",
                    "answer_text", "first_action", "bottom_hint"},
          .kinds = {.categories = {"skill_id", "skill_name"},
                    .numbers = {"opportunity", "opportunity_original"}},
          .unique = "order_id",
          .sequence = {.key = {"user_id"}, .time = "order_id"}};
}

// As Gervet et al. 2020 prepared it.
Preset prepared_assistments() {
  return {.name = "ASSISTments",
          .marks = {"user_id", "item_id", "timestamp", "correct", "skill_id"},
          .label = "correct",
          .row_ids = {"timestamp"},
          .sequence = {.key = {"user_id"}, .time = "timestamp"}};
}

Preset alimama() {
  return {.name = "Alimama",
          .marks = {"instance_id", "item_category_list", "item_property_list", "context_timestamp",
                    "predict_category_property"},
          .label = "is_trade",
          .row_ids = {"instance_id", "context_id"},
          .kinds = {.numbers = {"shop_review_positive_rate", "shop_score_service",
                                "shop_score_delivery", "shop_score_description"},
                    .lists = {{"item_category_list", ";"},
                              {"item_property_list", ";"},
                              {"predict_category_property", ";:,"}},
                    .times = {"context_timestamp"}},
          .missing_number = -1};
}

}  // namespace

Preset find_preset(const DataFile& file, const DataSettings& settings) {
  const auto has = [&](const std::string& name) { return file.find(name).has_value(); };
  for (Preset preset : {criteo(), avazu(), assistments(), prepared_assistments(), alimama()}) {
    if (settings.presets && std::ranges::all_of(preset.marks, has)) return preset;
  }
  return {};
}

}  // namespace clickmill
