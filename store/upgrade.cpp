#include "store/upgrade.h"

#include <array>

#include "proto/setting_values.h"

namespace clickmill {
namespace {

void upgrade_signature(pb::Manifest& manifest) {
  constexpr std::array kKindNames = {"category", "number",    "list",           "hour_of_day",
                                     "weekday",  "frequency", "previous_label", "truth"};
  constexpr uint32_t kLongestList = 100'000;
  pb::ModelSignature& signature = *manifest.mutable_signature();
  signature.add_tables()->set_dim(manifest.format2_dim());
  pb::Task& task = *signature.add_tasks();
  task.set_column(signature.format2_label());
  task.set_weight(1);
  task.set_prior(signature.format2_click_rate());
  uint64_t position = 0;
  for (pb::Feature& feature : *signature.mutable_features()) {
    feature.set_kind(kKindNames.at(feature.format2_kind()));
    feature.set_seed(position++);
    feature.set_max_length(feature.kind() == "list" ? kLongestList : 1);
    feature.set_numeric(feature.kind() == "number" || feature.kind() == "frequency");
    feature.clear_format2_kind();
  }
  manifest.clear_format2_dim();
  signature.set_durations_as_ticks(true);
  signature.clear_format2_label();
  signature.clear_format2_click_rate();
}

// What a job did without these settings, so that it resumes as it began.
void upgrade_settings(pb::Manifest& manifest) {
  SettingValues settings = to_values(manifest.settings());
  settings.insert({{"model.batch_norm", {"false"}},
                   {"table.weight_decay", {"0"}},
                   {"train.average", {"false"}}});
  const auto optimizer = settings.find("table.optimizer");
  if (optimizer == settings.end() || optimizer->second == SettingItems{"adagrad"})
    settings.insert({{"table.rate", {"0.02"}}, {"table.linear_rate", {"0.05"}}});
  *manifest.mutable_settings() = to_messages(settings);
  // Those formats do not say which settings the user gave.
  for (const char* key : {"train.epochs", "train.batch"}) manifest.add_chosen_settings(key);
  manifest.set_split_by_offset(true);
}

void upgrade(pb::Manifest& manifest) {
  upgrade_signature(manifest);
  upgrade_settings(manifest);
}

}  // namespace

void upgrade_from_format2(pb::Manifest& manifest) {
  upgrade(manifest);
  if (manifest.trainer_state().has_best())
    upgrade(*manifest.mutable_trainer_state()->mutable_best());
}

}  // namespace clickmill
