#include "launch/init_from.h"

#include "base/error.h"
#include "models/catalog.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "store/manifest.h"

namespace clickmill {

void inherit_settings(JobSettings& settings) {
  const pb::Manifest source = read_manifest(settings.train.init_from);
  SettingValues theirs = to_values(source.settings());
  if (settings.model.name.empty()) settings.model.name = model_name(source);
  Settings ours = settings.of_model();
  SettingValues own = ours.values();
  for (const std::string& key : ours.keys_with(kPartOfSchema)) {
    if (settings.given.contains(key) && own[key] != theirs[key]) {
      throw bad_input("{} differs from that of {}, whose columns --init-from keeps", key,
                      settings.train.init_from);
    }
    if (own[key] != theirs[key]) ours.set(key, theirs[key]);
  }
  if (settings.data.label.empty()) settings.data.label = label_name(source.signature());
  // The rest of what shapes a model is taken over too, unless this job says otherwise.
  const bool same_model = theirs["model.name"] == SettingItems{settings.model.name};

  for (const auto& [key, items] : theirs) {
    const bool shapes =
        ours.has(key, kInherited) || (same_model && ours.has(key, kInheritedBySameModel));
    if (shapes && !settings.given.contains(key)) ours.set(key, items);
  }
  const bool both_size_by_column = !theirs.contains("model.dim") &&
                                   find_model(settings.model.name).input == Model::Input::kColumns;
  const uint32_t dim = source.signature().tables(0).dim();
  if (!settings.model.dim && dim > 0 && !both_size_by_column) settings.model.dim = dim;
}

}  // namespace clickmill
