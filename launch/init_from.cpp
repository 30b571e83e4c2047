#include "launch/init_from.h"

#include "base/error.h"
#include "data/cells/parsing.h"
#include "models/catalog.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "store/manifest.h"

namespace clickmill {

namespace {

// What this job says of a column replaces what an inherited setting says of it.
void drop_overruled_columns(DataSettings& data, const std::set<std::string>& given) {
  const std::map<std::string, std::vector<std::string>*> uses = {
      {"data.ignore", &data.ignore},   {"data.categories", &data.categories},
      {"data.numbers", &data.numbers}, {"data.hours", &data.hours},
      {"data.times", &data.times},     {"data.frequencies", &data.frequencies},
      {"data.vectors", &data.vectors}};
  std::vector<std::string> named = data.labels();
  named.insert(named.end(), {data.label, data.weight});
  for (const auto& [key, columns] : uses) {
    if (given.contains(key)) named.insert(named.end(), columns->begin(), columns->end());
  }
  for (const auto& [column, separator] : data.lists) {
    if (given.contains("data.lists")) named.push_back(column);
  }
  const auto is_named = [&](const std::string& column) {
    return std::ranges::any_of(named,
                               [&](const std::string& own) { return same_name(own, column); });
  };
  for (const auto& [key, columns] : uses) {
    if (!given.contains(key)) std::erase_if(*columns, is_named);
  }
  if (!given.contains("data.lists"))
    std::erase_if(data.lists, [&](const auto& list) { return is_named(list.first); });
  // The source's signature has its histories already.
  if (!given.contains("data.histories")) data.histories.clear();
}

// What an inherited setting says of a label that this job does not have.
void drop_other_labels(DataSettings& data, const std::set<std::string>& given) {
  const std::vector<std::string> labels = data.labels();
  const auto is_gone = [&](const std::string& name) {
    return name != data.label && std::ranges::none_of(labels, [&](const std::string& own) {
             return same_name(own, name);
           });
  };
  if (!given.contains("data.regression")) std::erase_if(data.regression, is_gone);
  for (const auto& [key, table] : {std::pair("data.losses", &data.losses),
                                   std::pair("data.label_weights", &data.label_weights)}) {
    if (!given.contains(key))
      std::erase_if(*table, [&](const auto& entry) { return is_gone(entry.first); });
  }
}

}  // namespace

void inherit_settings(JobSettings& settings) {
  const pb::Manifest source = read_trainable_manifest(settings.train.init_from);
  SettingValues theirs = to_values(source.settings());
  if (settings.model.name.empty()) settings.model.name = model_name(source);
  Settings ours = settings.of_model();
  SettingValues own = ours.values();
  for (const std::string& key : ours.keys_with(kPartOfSchema)) {
    if (settings.given.contains(key) && own[key] != theirs[key]) {
      throw bad_input("{} differs from that of {}, whose keys --init-from keeps", key,
                      settings.train.init_from);
    }
  }
  if (settings.data.label.empty())
    settings.data.label = fmt::to_string(fmt::join(label_names(source.signature()), ","));
  const bool same_model = theirs["model.name"] == SettingItems{settings.model.name};
  const auto suits_this_job = [&](const std::string& key) {
    // What the source's job chose suited its own model. Its epochs and batch suited its own log
    // too.
    const bool suits_one_log = key == "train.epochs" || key == "train.batch";
    if (std::ranges::count(source.chosen_settings(), key) > 0 && (suits_one_log || !same_model))
      return false;
    const std::string optimizer = key.substr(0, key.find('.')) + ".optimizer";
    if (key.ends_with("rate") && settings.given.contains(optimizer) &&
        own[optimizer] != theirs[optimizer])
      return false;
    return key != "data.label" && !ours.has(key, kNotInherited) &&
           (same_model || !ours.has(key, kInheritedBySameModel));
  };
  for (const auto& [key, items] : SettingValues(theirs)) {
    if (!settings.given.contains(key) && !items.empty() && suits_this_job(key))
      ours.load({{key, items}});
  }
  drop_overruled_columns(settings.data, settings.given);
  drop_other_labels(settings.data, settings.given);
  const bool both_size_by_column = !theirs.contains("model.dim") &&
                                   find_model(settings.model.name).input == Model::Input::kColumns;
  const uint32_t dim = source.signature().tables(0).dim();
  if (!settings.model.dim && has_embeddings(model_name(source)) && !both_size_by_column)
    settings.model.dim = dim;
}

}  // namespace clickmill
