#include "data/dataset/layouts.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "data/cells/parsing.h"
#include "data/dataset/column_names.h"
#include "data/kinds/kinds.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

void check_shape(const DataFile& file, int column, const pb::Feature& feature) {
  const auto refuse = [&](const char* cause) {
    throw bad_input("{}: {} {}", file.location_of(column), quoted_text(feature.name()), cause);
  };
  const ColumnShape shape = file.shape_of(column);
  if (shape == ColumnShape::kEmpty) return;
  if (shape == ColumnShape::kUnreadable) refuse("is nested too deep to read");
  if (shape == ColumnShape::kList && !takes_lists(feature))
    refuse("holds lists, and is not read as a list");
  if (shape != ColumnShape::kList && is_list(feature) && feature.list_separator().empty())
    refuse("is a list in other files; give its separator in data.lists");
}

pb::Layout bind_file(const DataFile& file, const pb::ModelSignature& signature, bool with_label,
                     bool partial) {
  pb::Layout layout = bind_features(file, signature, partial);
  for (const std::string& name : signature.sequence().key()) {
    layout.add_key_columns(file.require(name, "sequence.key names"));
  }
  if (const std::string& time = signature.sequence().time(); !time.empty()) {
    layout.set_time_column(file.require(time, "sequence.time names"));
  }
  layout.set_skip_empty_rows(with_label);
  const bool optional = !with_label || signature.unlabelled();
  layout.set_label_may_be_missing(optional || signature.tasks_size() > 1);
  layout.set_funnel(signature.funnel());
  const bool reads_labels = with_label || signature.has_sequence();
  for (int t = 0; reads_labels && t < signature.tasks_size(); ++t) {
    const std::string& label = signature.tasks(t).column();
    const bool absent = optional && (label.empty() || !file.find(label));
    layout.add_label_columns(absent ? -1 : file.require(label, "holds the label"));
    layout.add_losses(signature.tasks(t).loss());
  }
  // Rows to be scored need neither the weight column nor the data.unique column.
  if (!signature.weight().empty() && with_label && file.find(signature.weight())) {
    layout.set_weight_column(*file.find(signature.weight()));
  }
  if (!signature.unique().empty() && reads_labels && file.find(signature.unique())) {
    layout.set_unique_column(*file.find(signature.unique()));
  }
  return layout;
}

}  // namespace

pb::Layout bind_features(const DataFile& file, const pb::ModelSignature& signature, bool partial) {
  pb::Layout layout = file.layout;
  layout.set_durations_as_ticks(signature.durations_as_ticks());
  std::map<uint32_t, Kind::Commas> commas;
  for (const pb::Feature& feature : signature.features()) {
    const bool absent = !kind_of(feature).has_column || (partial && !file.find(feature.name()));
    const int column = absent ? -1 : file.require(feature.name(), "the model reads", signature);
    layout.add_feature_columns(column);
    if (absent) continue;
    check_shape(file, column, feature);
    commas[column] = feature.form().whole_numbers() && !is_list(feature) ? Kind::Commas::kDecimal
                                                                         : kind_of(feature).commas;
  }
  layout.clear_decimal_commas();
  for (const uint32_t column : file.layout.decimal_commas()) {
    const auto use = commas.contains(column) ? commas[column] : Kind::Commas::kDecimal;
    if (use == Kind::Commas::kDecimal) layout.add_decimal_commas(column);
    // Models of format 1, which have no `columns`, keep 260,0 as it is.
    if (use == Kind::Commas::kWhole && !signature.columns().empty())
      layout.add_whole_commas(column);
  }
  return layout;
}

std::vector<pb::Layout> bind_columns(const std::vector<DataFile>& files,
                                     const pb::ModelSignature& signature, bool with_label,
                                     const std::string& group, const std::vector<std::string>& keep,
                                     bool partial) {
  std::vector<pb::Layout> layouts;
  for (const DataFile& given : files) {
    const DataFile file = with_names(given, signature, with_label);
    pb::Layout& layout = layouts.emplace_back(bind_file(file, signature, with_label, partial));
    if (!group.empty() && std::ranges::all_of(signature.tasks(), is_quantity))
      throw bad_input("--group is for AUC, which a quantity does not have");
    if (!group.empty()) layout.set_group_column(file.require(group, "--group names"));
    const std::vector<bool> read = columns_read(layout);
    auto& commas = *layout.mutable_decimal_commas();
    commas.erase(std::remove_if(commas.begin(), commas.end(),
                                [&](uint32_t column) { return !read[column]; }),
                 commas.end());
    for (const std::string& name : keep)
      layout.add_kept_columns(file.require(name, "--keep names"));
    if (layout.has_weight_column() == layouts[0].has_weight_column()) continue;
    throw bad_input("{}: only one of this file and {} has the weights, {}", file.location_of(),
                    layouts[0].path(), quoted_text(signature.weight()));
  }
  return layouts;
}

std::vector<bool> columns_read(const pb::Layout& layout) {
  std::vector<bool> read(layout.columns(), layout.feature_columns().empty());
  const auto add = [&](int64_t column, bool present = true) {
    if (present && column >= 0 && column < std::ssize(read)) read[column] = true;
  };
  for (const int column : layout.feature_columns()) add(column);
  for (const uint32_t column : layout.key_columns()) add(column);
  for (const uint32_t column : layout.kept_columns()) add(column);
  for (const int column : layout.label_columns()) add(column);
  add(layout.time_column(), layout.has_time_column());
  add(layout.weight_column(), layout.has_weight_column());
  add(layout.unique_column(), layout.has_unique_column());
  add(layout.group_column(), layout.has_group_column());
  add(layout.selection().column(), layout.selection().has_column());
  return read;
}

std::vector<pb::Layout> for_sampling(std::vector<pb::Layout> files) {
  for (pb::Layout& file : files) stream_if_parquet(file);
  return files;
}

}  // namespace clickmill
