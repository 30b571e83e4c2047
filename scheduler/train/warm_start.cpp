#include "scheduler/train/warm_start.h"

#include <set>

#include "base/error.h"
#include "base/text/text.h"
#include "data/dataset/row_sets.h"
#include "data/schema/crosses.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"

namespace clickmill {

std::vector<int> source_fields(const pb::ModelSignature& source, const pb::ModelSignature& own) {
  const auto fields_of = [](const pb::ModelSignature& signature) {
    std::vector<std::pair<std::string, std::optional<uint64_t>>> fields;
    for (const pb::Feature& feature : signature.features())
      fields.emplace_back(feature.name(), feature.seed());
    for (const pb::Cross& cross : signature.crosses())
      fields.emplace_back(cross_name(cross, signature), std::nullopt);
    return fields;
  };
  const auto theirs = fields_of(source);
  std::vector<int> positions;
  for (const auto& field : fields_of(own)) {
    const auto found = std::ranges::find(theirs, field);
    positions.push_back(found == theirs.end() ? -1 : static_cast<int>(found - theirs.begin()));
  }
  return positions;
}

std::vector<std::string> columns_only_in(const pb::ModelSignature& a, const pb::ModelSignature& b) {
  std::set<std::string> known = {""};
  for (const pb::Feature& feature : b.features()) known.insert(feature.name());
  std::vector<std::string> columns;
  for (const pb::Feature& feature : a.features()) {
    if (known.insert(feature.name()).second) columns.push_back(feature.name());
  }
  return columns;
}

void refuse_trained_rows(const Split& files, const pb::Manifest& source,
                         const std::string& folder) {
  for (const auto& [part, name] :
       {std::pair(&files.test, "test"), std::pair(&files.valid, "validation")}) {
    const DataFile* file = first_overlapping(*part, source.trained_on());
    if (file == nullptr) continue;
    throw bad_input(
        "{}: the {} rows may include some that {} was trained on; split the file as that job did, "
        "or "
        "give a file of new rows",
        file->layout.path(), name, folder);
  }
}

std::vector<std::string> describe_changes(const pb::Manifest& source, SettingValues settings,
                                          const pb::ModelSignature& signature) {
  SettingValues theirs = to_values(source.settings());
  const bool same_model = settings["model.name"] == theirs["model.name"];
  std::vector<std::string> lines;
  for (const auto& [key, items] : theirs) {
    const bool of_files =
        key == "data.train" || key == "data.valid" || key == "data.test" ||
        key == "train.init_from" ||
        (key == "data.label" && label_name(signature) == label_name(source.signature()));
    const bool of_other_tower = !same_model && key.starts_with("model.") && key != "model.name";
    if (of_files || of_other_tower || settings[key] == items) continue;
    lines.push_back(fmt::format("  {} was {} and is now {}", key, setting_text(items),
                                setting_text(settings[key])));
  }
  const auto add = [&](const char* change, const std::vector<std::string>& columns) {
    if (!columns.empty())
      lines.push_back(fmt::format("  columns {}: {}", change, fmt::join(columns, " ")));
  };
  add("added", columns_only_in(signature, source.signature()));
  add("dropped", columns_only_in(source.signature(), signature));
  return lines;
}

}  // namespace clickmill
