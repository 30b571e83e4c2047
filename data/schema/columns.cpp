#include "data/schema/columns.h"

#include <map>
#include <set>

#include <fmt/format.h>

#include "base/error.h"
#include "data/dataset/layouts.h"
#include "data/text/cells.h"

namespace clickmill {
namespace {

std::optional<int> find_label(const DataFile& file, const DataSettings& settings,
                              const Preset& preset) {
  if (!settings.label.empty()) return file.require(settings.label, "was given as the label");
  if (!preset.label.empty() && file.find(preset.label)) return file.find(preset.label);
  if (!file.named)
    return file.label_like.size() == 1 ? std::optional(file.label_like[0]) : std::nullopt;
  std::vector<int> found;
  for (int column = 0; column < std::ssize(file.columns()); ++column) {
    if (is_label_name(file.columns()[column])) found.push_back(column);
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

Error no_label(const DataFile& file) {
  return bad_input("{}: {}say with --label which column is the label; the columns are {}",
                   file.location_of(), file.named ? "" : "this line is no header; ",
                   quoted_text(fmt::to_string(fmt::join(file.columns(), ", "))));
}

// A column that only later files have would be dropped without a word.
void refuse_extra_columns(const std::vector<DataFile>& files, const DataSettings& settings) {
  for (const DataFile& file : files) {
    for (int i = 0; file.named && std::cmp_less(i, file.layout.columns()); ++i) {
      const std::string& name = file.columns()[i];
      const auto is_it = [&](const std::string& ignored) { return same_name(ignored, name); };
      if (name.empty() || files[0].find(name) || std::ranges::any_of(settings.ignore, is_it)) {
        continue;
      }
      throw bad_input("{}: column {} is not in {}; training files must have the same columns",
                      file.location_of(i), quoted_text(name), files[0].layout.path());
    }
  }
}

// The use that a column is put to. Without a feature it is not a model input, and `by` says why.
struct Claim {
  std::string by;
  std::optional<pb::Feature> feature;
  bool has_other_use = false;
};
using Claims = std::map<int, Claim>;

pb::Feature feature_of(pb::Feature::Kind kind, const std::string& separator = "") {
  pb::Feature feature;
  feature.set_kind(kind);
  feature.set_list_separator(separator);
  return feature;
}

pb::Feature time_feature() {
  pb::Feature feature = feature_of(pb::Feature::WEEKDAY);
  feature.set_any_time(true);
  return feature;
}

void add_settings(const DataFile& file, const DataSettings& settings, Claims& claims) {
  const auto add = [&](const std::vector<std::string>& names, const Claim& claim) {
    for (const std::string& name : names) {
      const Claim& held =
          claims.try_emplace(file.require(name, claim.by + " names"), claim).first->second;
      if (held.by == claim.by) continue;
      throw bad_input("{} is in both {} and {}", quoted_text(name), held.by, claim.by);
    }
  };
  if (!settings.weight.empty()) add({settings.weight}, {"data.weight", {}, true});
  add(settings.ignore, {"data.ignore"});
  add(settings.categories, {"data.categories", feature_of(pb::Feature::CATEGORY)});
  add(settings.numbers, {"data.numbers", feature_of(pb::Feature::NUMBER)});
  add(settings.hours, {"data.hours", feature_of(pb::Feature::WEEKDAY)});
  add(settings.times, {"data.times", time_feature()});
  add(settings.frequencies, {"data.frequencies", feature_of(pb::Feature::FREQUENCY)});
  for (const auto& [name, separator] : settings.lists) {
    if (separator.empty()) throw bad_input("data.lists gives {} no separator", quoted_text(name));
    add({name}, {"data.lists", feature_of(pb::Feature::LIST, separator)});
  }
}

Claims preset_claims(const DataFile& file, const Preset& preset, const std::string& unique) {
  Claims claims;
  const auto add = [&](const std::vector<std::string>& names, const Claim& claim) {
    for (const std::string& name : names) {
      if (!name.empty() && file.find(name)) claims.try_emplace(*file.find(name), claim);
    }
  };
  pb::Feature number = feature_of(pb::Feature::NUMBER);
  if (preset.missing_number) number.set_missing_number(*preset.missing_number);
  add({unique}, {"names the row"});
  add(preset.row_ids, {"names the row"});
  add(preset.leaks, {"gives the label away"});
  add(preset.categories, {"", feature_of(pb::Feature::CATEGORY)});
  add(preset.numbers, {"", number});
  add(preset.hours, {"", feature_of(pb::Feature::WEEKDAY)});
  add(preset.times, {"", time_feature()});
  for (const auto& [name, separators] : preset.lists) {
    pb::Feature list = feature_of(pb::Feature::LIST, separators);
    list.set_several_separators(separators.size() > 1);
    add({name}, {"", list});
  }
  return claims;
}

// What the file itself says of a column that nothing else claims, if anything.
std::optional<Claim> claim_of_file(const DataFile& file, int column, bool asked_for) {
  const std::string& name = file.columns()[column];
  if (name.empty() || (name.starts_with("Unnamed: ") && !asked_for)) return Claim{"has no name"};
  if (file.form_of(column) == ColumnForm::kList) return Claim{"", feature_of(pb::Feature::LIST)};
  if (asked_for) return std::nullopt;
  if (file.form_of(column) == ColumnForm::kUnreadable) return Claim{"nested too deep"};
  // Most often a date, and the same rows in one flat file would not have it.
  if (std::cmp_greater_equal(column, file.layout.columns()))
    return Claim{"a folder's name, until a setting gives its kind"};
  return std::nullopt;
}

// Sets the parts of a signature that describe the dataset's rows, rather than the model's inputs.
void set_row_columns(const DataFile& file, const DataSettings& settings,
                     const std::string& usual_unique, pb::ModelSignature& signature) {
  if (!file.has_header && !settings.names.empty() &&
      settings.names.size() != file.layout.columns()) {
    throw bad_input("{}: the file has {}, and data.names has {}", file.location_of(),
                    count_of(file.layout.columns(), "column"), settings.names.size());
  }
  signature.mutable_columns()->Assign(file.columns().begin(),
                                      file.columns().begin() + file.layout.columns());
  signature.set_headerless(!file.has_header);
  if (!file.layout.decimal_commas().empty())
    signature.set_decimal_comma_separator(file.layout.separator());
  const auto name_of = [&](const std::string& name, const char* wanted_for) {
    return name.empty() ? name : file.columns()[file.require(name, wanted_for)];
  };
  signature.set_weight(name_of(settings.weight, "data.weight names"));
  signature.set_unique(
      name_of(settings.unique.empty() ? usual_unique : settings.unique, "data.unique names"));
}

}  // namespace

Columns declare_columns(const std::vector<DataFile>& files, const DataSettings& settings,
                        const Preset& preset, bool label_optional) {
  const DataFile& file = files[0];
  Columns columns;
  set_row_columns(file, settings, preset.unique, columns.signature);
  Claims claims;
  if (const std::optional<int> label = find_label(file, settings, preset)) {
    claims[*label] = {"data.label", {}, true};
    columns.signature.set_label(file.columns()[*label]);
  } else if (!label_optional) {
    throw no_label(file);
  }
  add_settings(file, settings, claims);
  std::set<int> kept;
  for (const std::string& name : settings.columns) {
    kept.insert(file.require(name, "data.columns names"));
  }
  if (kept.empty()) refuse_extra_columns(files, settings);
  const Claims known = preset_claims(file, preset, columns.signature.unique());

  const auto claim_on = [&](int column) -> std::optional<Claim> {
    if (claims.contains(column)) return claims.at(column);
    const bool asked_for = kept.contains(column);
    if (!kept.empty() && !asked_for) return Claim{"not in data.columns"};
    const std::optional<Claim> own = claim_of_file(file, column, asked_for);
    const bool by_preset = known.contains(column) && (known.at(column).feature || !asked_for);
    return by_preset ? known.at(column) : own;
  };
  for (int column = 0; column < std::ssize(file.columns()); ++column) {
    const std::string& name = file.columns()[column];
    const std::optional<Claim> claim = claim_on(column);
    if (!claim || claim->feature) {
      pb::Feature& feature = *columns.signature.add_features() =
          claim ? *claim->feature : pb::Feature();
      feature.set_name(name);
      columns.undecided.push_back(!claim);
    } else if (!claim->has_other_use) {
      columns.left_out.push_back(
          {name.empty() ? fmt::format("column{}", column + 1) : name, claim->by});
    }
  }
  if (columns.undecided.empty()) {
    throw bad_input("{}: no column is left to learn from", file.layout.path());
  }
  return columns;
}

Columns inherit_columns(const DataFile& given, const pb::ModelSignature& source,
                        const DataSettings& settings) {
  const DataFile file = with_names(given, source, true);
  Columns columns;
  set_row_columns(file, settings, source.unique(), columns.signature);
  // Leaving `columns` empty keeps the rules by which a model of format 1 makes its keys.
  if (source.columns().empty()) columns.signature.clear_columns();
  columns.signature.set_label(settings.label.empty() ? source.label() : settings.label);
  std::set<std::optional<int>> used = {file.find(columns.signature.label())};
  if (!settings.weight.empty()) used.insert(file.find(settings.weight));
  for (const pb::Feature& feature : source.features()) {
    if (same_name(feature.name(), columns.signature.label())) {
      throw bad_input("the label, {}, is an input of the model that --init-from names",
                      quoted_text(settings.label));
    }
    if (feature.kind() == pb::Feature::PREVIOUS_LABEL) continue;
    *columns.signature.add_features() = feature;
    used.insert(file.find(feature.name()));
  }
  columns.undecided.resize(columns.signature.features_size());
  for (int column = 0; column < std::ssize(file.columns()); ++column) {
    if (!used.contains(column) && !file.columns()[column].empty())
      columns.left_out.push_back({file.columns()[column], "not in the saved model"});
  }
  return columns;
}

}  // namespace clickmill
