#include "apps/cli/init_from.h"

#include "base/error.h"
#include "models/catalog.h"
#include "proto/setting_values.h"
#include "store/manifest.h"

namespace clickmill {

void inherit_settings(JobSettings& settings) {
  const pb::Manifest source = read_manifest(settings.train.init_from);
  SettingValues theirs = to_values(source.settings());
  Settings ours = settings.of_model();
  SettingValues own = ours.values();
  for (const char* key : {"data.columns", "data.ignore", "data.categories", "data.numbers",
                          "data.lists", "data.hours", "data.times", "data.frequencies",
                          "data.fill_numbers", "data.fill_categories", "data.buckets"}) {
    if (settings.given.contains(key) && own[key] != theirs[key]) {
      throw bad_input("{} differs from that of {}, whose columns --init-from keeps", key,
                      settings.train.init_from);
    }
    if (own[key] != theirs[key]) ours.set(key, theirs[key]);
  }
  if (settings.data.label.empty()) settings.data.label = source.schema().label();
  // The rest of what shapes a model is taken over too, unless this job says otherwise.
  const bool same_model = theirs["model.name"] == SettingItems{settings.model.name};

  for (const auto& [key, items] : theirs) {
    const bool shapes = key.starts_with("sequence.") || key == "data.quotes" ||
                        key == "data.weight" || key == "data.unique" || key == "data.names" ||
                        key == "data.presets" || key == "table.precision" ||
                        (same_model && key.starts_with("model."));
    if (shapes && !settings.given.contains(key)) ours.set(key, items);
  }
  const bool both_size_by_column = !theirs.contains("model.dim") &&
                                   find_model(settings.model.name).input == Model::Input::kColumns;
  if (!settings.model.dim && source.dim() > 0 && !both_size_by_column) {
    settings.model.dim = source.dim();
  }
}

}  // namespace clickmill
