#include "data/schema/columns.h"

#include <map>
#include <set>

#include <fmt/format.h>

#include "base/error.h"
#include "data/cells/parsing.h"
#include "data/dataset/column_names.h"
#include "data/kinds/kinds.h"
#include "data/labels/tasks.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

std::optional<int> find_label(const DataFile& file, const Preset& preset) {
  if (!preset.label.empty() && file.find(preset.label)) return file.find(preset.label);
  if (!file.named)
    return file.label_like.size() == 1 ? std::optional(file.label_like.begin()->first)
                                       : std::nullopt;
  std::vector<int> found;
  for (int column = 0; column < std::ssize(file.columns()); ++column) {
    if (is_label_name(file.columns()[column])) found.push_back(column);
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

Error no_label(const DataFile& file) {
  constexpr size_t kMostShown = 30;
  std::vector<std::string> names;
  for (const auto& [column, cells] : file.label_like) names.push_back(file.columns()[column]);
  const bool candidates = !names.empty();
  if (!candidates) names = file.columns();
  const char* more = names.size() > kMostShown ? " and more" : "";
  names.resize(std::min(names.size(), kMostShown));
  for (std::string& name : names) name = quoted_text(name);
  return bad_input("{}: {}say with --label which column is the label; {} {}{}", file.location_of(),
                   file.named ? "" : "this line is no header; ",
                   candidates ? "it could be" : "the columns are", fmt::join(names, ", "), more);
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

bool has_name(const google::protobuf::RepeatedPtrField<std::string>& names,
              const std::string& name) {
  return std::ranges::any_of(names, [&](const std::string& own) { return same_name(own, name); });
}

// An inherited setting may name a column that only the `earlier` model's files had.
void add_settings(const DataFile& file, const DataSettings& settings,
                  const pb::ModelSignature& earlier, Claims& claims) {
  const auto add = [&](const std::vector<std::string>& names, const Claim& claim) {
    for (const std::string& name : names) {
      if (!file.find(name) && has_name(earlier.columns(), name)) continue;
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
  if (file.shape_of(column) == ColumnShape::kName) return Claim{"", with_kind(kCategoryKind)};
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
  signature.set_sparse(file.layout.lines() == pb::Layout::SPARSE);
  if (!file.layout.decimal_commas().empty())
    signature.set_decimal_comma_separator(file.layout.separator());
  const auto name_of = [&](const std::string& name, const char* wanted_for) {
    return name.empty() ? name : file.columns()[file.require(name, wanted_for)];
  };
  signature.set_weight(name_of(settings.weight, "data.weight names"));
  signature.set_unique(
      name_of(settings.unique.empty() ? usual_unique : settings.unique, "data.unique names"));
}

// Decides what becomes of each column of a dataset, from the settings, a preset and the file
// itself.
class ColumnUses {
 public:
  ColumnUses(const std::vector<DataFile>& files, const DataSettings& settings, const Preset& preset,
             const pb::ModelSignature& own, const pb::ModelSignature& earlier)
      : file_(files[0]),
        of_preset_(preset_claims(file_, preset, own.unique())),
        only_some_(!settings.columns.empty()) {
    for (const std::string& label : label_names(own)) {
      if (!label.empty() && file_.find(label))
        of_settings_[*file_.find(label)] = {"data.label", {}, true};
    }
    add_settings(file_, settings, earlier, of_settings_);
    for (const std::string& name : settings.columns) {
      if (file_.find(name) || !has_name(earlier.columns(), name))
        asked_for_.insert(file_.require(name, "data.columns names"));
    }
    if (!only_some_) refuse_extra_columns(files, settings);
  }

  bool is_named(int column) const {
    return of_settings_.contains(column) || asked_for_.contains(column);
  }

  std::optional<Claim> of_settings(int column) const {
    if (of_settings_.contains(column)) return of_settings_.at(column);
    if (only_some_ && !asked_for_.contains(column)) return Claim{"not in data.columns"};
    return std::nullopt;
  }

  // Nothing for a feature whose kind is to be inferred.
  std::optional<Claim> of(int column) const {
    if (std::optional<Claim> claim = of_settings(column)) return claim;
    const bool asked_for = asked_for_.contains(column);
    const bool by_preset =
        of_preset_.contains(column) && (of_preset_.at(column).feature || !asked_for);
    return by_preset ? of_preset_.at(column) : claim_of_file(file_, column, asked_for);
  }

  void add(int column, Columns& columns) const {
    const std::string& name = file_.columns()[column];
    const std::optional<Claim> claim = of(column);
    if (!claim || claim->feature) {
      pb::Feature& feature = *columns.signature.add_features() =
          claim ? *claim->feature : with_kind(kCategoryKind);
      feature.set_name(name);
      columns.origins.push_back(claim ? Columns::Origin::kDeclared : Columns::Origin::kUndecided);
    } else if (!claim->has_other_use) {
      columns.left_out.push_back(
          {name.empty() ? fmt::format("column{}", column + 1) : name, claim->by});
    }
  }

 private:
  const DataFile& file_;
  Claims of_settings_;
  Claims of_preset_;
  bool only_some_;
  std::set<int> asked_for_;
};

// Whether a model's feature, the first of its column, still says how that column is to be read.
bool still_holds(const pb::Feature& feature, const std::optional<Claim>& claim, ColumnShape shape) {
  if (feature.form().missing() == 1 || (shape == ColumnShape::kList && !takes_lists(feature)))
    return false;
  if (!claim) return true;
  if (!claim->feature) return false;
  const bool refined =
      &kind_of(feature) == &kTruthKind && &kind_of(*claim->feature) == &kCategoryKind;
  return refined || (claim->feature->kind() == feature.kind() &&
                     claim->feature->list_separator() == feature.list_separator());
}

void require_features(const DataFile& file, const Columns& columns) {
  if (columns.origins.empty())
    throw bad_input("{}: no column is left to learn from", file.layout.path());
}

}  // namespace

Columns declare_columns(const std::vector<DataFile>& files, const DataSettings& settings,
                        const Preset& preset, bool label_optional) {
  const DataFile& file = files[0];
  Columns columns;
  set_row_columns(file, settings, preset.unique, columns.signature);
  columns.signature.add_tables();
  std::vector<std::string> labels = named_labels(file, settings);
  if (labels.empty()) {
    const std::optional<int> label = find_label(file, preset);
    if (!label && !label_optional) throw no_label(file);
    labels = {label ? file.columns()[*label] : ""};
  }
  add_tasks(labels, settings, columns.signature);
  const ColumnUses uses(files, settings, preset, columns.signature, {});
  for (int column = 0; column < std::ssize(file.columns()); ++column) uses.add(column, columns);
  require_features(file, columns);
  return columns;
}

Columns resumed_columns(const pb::ModelSignature& signature) {
  Columns columns{signature};
  if (signature.has_sequence()) columns.signature.mutable_features()->RemoveLast();
  columns.signature.clear_sequence();
  columns.origins.assign(columns.signature.features_size(), Columns::Origin::kInherited);
  return columns;
}

Columns inherit_columns(std::vector<DataFile> files, const pb::ModelSignature& source,
                        const DataSettings& settings, const Preset& preset) {
  const DataFile& file = files[0] = with_names(files[0], source, true);
  Columns columns;
  pb::ModelSignature& signature = columns.signature;
  set_row_columns(file, settings, source.unique(), signature);
  // Leaving `columns` empty keeps the rules by which a model of format 1 makes its keys.
  if (source.columns().empty()) signature.clear_columns();
  for (const pb::Table& table : source.tables()) {
    if (!table.counts_clicks()) *signature.add_tables() = table;
  }
  const bool same_labels = settings.labels().empty() ||
                           settings.label == fmt::to_string(fmt::join(label_names(source), ","));
  add_tasks(same_labels ? label_names(source) : named_labels(file, settings), settings, signature);
  const auto is_label_of = [](const pb::ModelSignature& model, const std::string& name) {
    return std::ranges::any_of(
        model.tasks(), [&](const pb::Task& task) { return same_name(task.column(), name); });
  };
  const ColumnUses uses(files, settings, preset, signature, source);

  std::map<int, bool> is_kept;  // Of each column that the source reads.
  for (const pb::Feature& feature : source.features()) {
    if (is_label_of(signature, feature.name())) {
      throw bad_input("the label, {}, is an input of the model that --init-from names",
                      quoted_text(feature.name()));
    }
    const std::optional<int> column =
        kind_of(feature).has_column ? file.find(feature.name()) : std::nullopt;
    if (!column || !is_kept
                        .try_emplace(*column, still_holds(feature, uses.of_settings(*column),
                                                          file.shape_of(*column)))
                        .first->second)
      continue;
    *signature.add_features() = feature;
    columns.origins.push_back(Columns::Origin::kInherited);
  }
  if (is_kept.empty()) {
    throw bad_input("{}: has none of the columns of the model that --init-from names, such as {}",
                    file.location_of(), quoted_text(source.features(0).name()));
  }
  for (int column = 0; column < std::ssize(file.columns()); ++column) {
    const std::string& name = file.columns()[column];
    // The source may have left it out because it gives the label away.
    const bool was_left_out = !is_kept.contains(column) && !name.empty() &&
                              (has_name(source.columns(), name) || is_label_of(source, name));
    if (was_left_out && !uses.is_named(column)) {
      columns.left_out.push_back({name, "not in the saved model"});
    } else if (!is_kept.contains(column) || !is_kept.at(column)) {
      uses.add(column, columns);
    }
  }
  require_features(file, columns);
  return columns;
}

}  // namespace clickmill
