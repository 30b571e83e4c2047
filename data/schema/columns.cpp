#include "data/schema/columns.h"

#include <map>
#include <set>

#include <fmt/format.h>

#include "base/error.h"
#include "data/cells/parsing.h"
#include "data/dataset/layouts.h"
#include "data/kinds/kinds.h"
#include "proto/signature_facts.h"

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

std::vector<Declaration> declarations_in(const DataSettings& settings) {
  std::vector<Declaration> all;
  for (const Kind* kind : kKinds) {
    if (kind->declarations != nullptr)
      std::ranges::move(kind->declarations(settings), std::back_inserter(all));
  }
  return all;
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
  for (const auto& [setting, names, feature] : declarations_in(settings))
    add(names, {setting, feature});
}

Claims preset_claims(const DataFile& file, const Preset& preset, const std::string& unique) {
  Claims claims;
  const auto add = [&](const std::vector<std::string>& names, const Claim& claim) {
    for (const std::string& name : names) {
      if (!name.empty() && file.find(name)) claims.try_emplace(*file.find(name), claim);
    }
  };
  add({unique}, {"names the row"});
  add(preset.row_ids, {"names the row"});
  add(preset.leaks, {"gives the label away"});
  for (auto& [setting, names, feature] : declarations_in(preset.kinds)) {
    if (feature.numeric() && preset.missing_number)
      feature.set_missing_number(*preset.missing_number);
    feature.set_several_separators(feature.list_separator().size() > 1);
    add(names, {"", feature});
  }
  return claims;
}

// What the file itself says of a column that nothing else claims, if anything.
std::optional<Claim> claim_of_file(const DataFile& file, int column, bool asked_for) {
  const std::string& name = file.columns()[column];
  if (name.empty() || (name.starts_with("Unnamed: ") && !asked_for)) return Claim{"has no name"};
  if (file.shape_of(column) == ColumnShape::kList) return Claim{"", with_kind(kListKind)};
  if (asked_for) return std::nullopt;
  if (file.shape_of(column) == ColumnShape::kUnreadable) return Claim{"nested too deep"};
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
  columns.signature.add_tables();
  pb::Task& task = *columns.signature.add_tasks();
  task.set_weight(1);
  Claims claims;
  if (const std::optional<int> label = find_label(file, settings, preset)) {
    claims[*label] = {"data.label", {}, true};
    task.set_column(file.columns()[*label]);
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
          claim ? *claim->feature : with_kind(kCategoryKind);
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
  *columns.signature.mutable_tables() = source.tables();
  *columns.signature.mutable_tasks() = source.tasks();
  *columns.signature.mutable_crosses() = source.crosses();
  if (!settings.label.empty()) columns.signature.mutable_tasks(0)->set_column(settings.label);
  std::set<std::optional<int>> used;
  for (const pb::Task& task : columns.signature.tasks()) used.insert(file.find(task.column()));
  if (!settings.weight.empty()) used.insert(file.find(settings.weight));
  for (const pb::Feature& feature : source.features()) {
    if (same_name(feature.name(), label_name(columns.signature))) {
      throw bad_input("the label, {}, is an input of the model that --init-from names",
                      quoted_text(settings.label));
    }
    if (!kind_of(feature).has_column) continue;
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
