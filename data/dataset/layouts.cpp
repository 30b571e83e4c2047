#include "data/dataset/layouts.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "data/cells/parsing.h"
#include "data/kinds/kinds.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

void check_shape(const DataFile& file, int column, const pb::Feature& feature) {
  const auto refuse = [&](const char* cause) {
    throw bad_input("{}: {} {}", file.location_of(column), quoted_text(feature.name()), cause);
  };
  const ColumnShape shape = file.shape_of(column);
  const bool list = is_list(feature);
  if (shape == ColumnShape::kUnreadable) refuse("is nested too deep to read");
  if (shape == ColumnShape::kList && !list) refuse("holds lists, and is not read as a list");
  if (shape != ColumnShape::kList && list && feature.list_separator().empty())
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
  layout.set_label_may_be_missing(!with_label || signature.unlabelled());
  const bool reads_labels = with_label || signature.has_sequence();
  for (int t = 0; reads_labels && t < signature.tasks_size(); ++t) {
    const std::string& label = signature.tasks(t).column();
    const bool absent = layout.label_may_be_missing() && (label.empty() || !file.find(label));
    layout.add_label_columns(absent ? -1 : file.require(label, "holds the label"));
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

const pb::Feature* find_feature(const pb::ModelSignature& signature, const std::string& column) {
  const auto found = std::ranges::find(signature.features(), column, &pb::Feature::name);
  return found == signature.features().end() ? nullptr : &*found;
}

// A line leaves out what is missing, so the file's first lines need not show every column.
void add_unshown_columns(const pb::ModelSignature& signature, DataFile& file) {
  const bool sparse = file.layout.lines() == pb::Layout::SPARSE;
  if (sparse && !signature.sparse()) return;
  // A column that the model does not know may be one that it does, under another name.
  const bool has_strangers = std::ranges::any_of(file.layout.names(), [&](const std::string& name) {
    return std::ranges::none_of(signature.columns(),
                                [&](const std::string& own) { return same_name(own, name); });
  });
  NamedColumns columns;
  if (!sparse) columns = {{file.layout.names().begin(), file.layout.names().end()}, file.shapes};
  for (const std::string& name : signature.columns()) {
    const pb::Feature* feature = find_feature(signature, name);
    const bool list = feature != nullptr && is_list(*feature);
    const std::optional<int> own = sparse ? std::nullopt : file.find(name);
    if (own && list && *own < std::ssize(columns.shapes))
      columns.shapes[*own] = std::max(columns.shapes[*own], ColumnShape::kList);
    const bool always_there =
        feature == nullptr || (feature->has_form() && feature->form().missing() == 0);
    if (sparse || (!own && !always_there && !has_strangers))
      columns.add(name, list ? ColumnShape::kList : ColumnShape::kSingle);
  }
  file.set_named_columns(std::move(columns));
}

// pandas calls the columns of a headerless log 0, 1, 2, and writes those as a header.
void name_by_numbers(const pb::ModelSignature& signature, DataFile& file) {
  std::vector<std::string> names(file.columns().begin(),
                                 file.columns().begin() + file.layout.columns());
  const auto number_of = [](const std::string& name) {
    return static_cast<int>(parse_number(name).value_or(-1));
  };
  // Numbers with no gap may have been given after the label was dropped.
  std::vector<std::string> known(signature.columns().begin(), signature.columns().end());
  const auto numbered =
      std::ranges::count_if(names, [](const std::string& name) { return !name.empty(); });
  if (numbered < std::ssize(known) && number_of(names.back()) == numbered - 1)
    std::erase(known, label_name(signature));
  if (number_of(names.back()) >= std::ssize(known)) return;
  for (std::string& name : names) {
    if (!name.empty()) name = known[number_of(name)];
  }
  file.set_columns(std::move(names));
}

// A headerless file that is one column short is taken to lack its label. If it has the label and
// lacks another column, every later cell would go to the wrong feature.
void refuse_shifted_columns(const DataFile& file, const pb::ModelSignature& signature) {
  constexpr double kLeastChance = 1e-3;
  const auto label =
      std::ranges::find(signature.columns(), label_name(signature)) - signature.columns().begin();
  if (file.has_header || file.find(label_name(signature)) ||
      !file.label_like.contains(static_cast<int>(label)))
    return;
  for (const auto& [column, cells] : file.label_like) {
    const pb::Feature* feature = find_feature(signature, file.columns()[column]);
    if (column < label || feature == nullptr || !feature->has_form() ||
        feature->form().missing() == 1 ||
        std::pow(feature->form().label_like(), cells) >= kLeastChance)
      continue;
    throw bad_input(
        "{}: the file has no header and {}, where the training log has {}; it seems to have the "
        "label, "
        "and so to lack another column; if not, name its columns in data.names",
        file.location_of(static_cast<int>(label)), count_of(file.layout.columns(), "column"),
        signature.columns_size());
  }
}

// Gives a file with no names those of the training log.
void name_by_position(const pb::ModelSignature& signature, bool with_label, DataFile& file) {
  std::vector<std::string> names(signature.columns().begin(), signature.columns().end());
  if (!signature.headerless() && !file.said_to_be_headerless) {
    throw bad_input(
        "{}: this line is no header, and the training log has one; if the columns are in the same "
        "order, set data.header=false, or else name them in data.names",
        file.location_of());
  }
  if (!signature.weight().empty() && names.size() == file.layout.columns() + 1) {
    std::vector<std::string> unweighted = names;
    std::erase(unweighted, signature.weight());
    const auto label = std::ranges::find(unweighted, label_name(signature)) - unweighted.begin();
    const bool may_have_label = file.label_like.contains(static_cast<int>(label));
    if (with_label ? signature.unlabelled() && !may_have_label : may_have_label) {
      throw bad_input(
          "{}: this line is no header, and lacks either the label or the weight; name its columns "
          "in data.names",
          file.location_of());
    }
    if (with_label) names = unweighted;
  }
  for (const std::string& absent : {label_name(signature), signature.weight()}) {
    if (names.size() > file.layout.columns() && !absent.empty()) std::erase(names, absent);
  }
  if (names.size() != file.layout.columns()) {
    throw bad_input("{}: this line is no header, and has {} where the training log has {}",
                    file.location_of(), count_of(file.layout.columns(), "cell"),
                    count_of(signature.columns_size(), "column"));
  }
  file.set_columns(std::move(names));
  file.named = true;
}

}  // namespace

DataFile with_names(DataFile file, const pb::ModelSignature& signature, bool with_label) {
  if (signature.columns().empty()) return file;
  if (file.layout.lines() != pb::Layout::DELIMITED) add_unshown_columns(signature, file);
  if (file.numbered_names && signature.headerless()) name_by_numbers(signature, file);
  if (!file.named) name_by_position(signature, with_label, file);
  if (!file.named_by_user && signature.headerless()) refuse_shifted_columns(file, signature);
  return file;
}

pb::Layout bind_features(const DataFile& file, const pb::ModelSignature& signature, bool partial) {
  pb::Layout layout = file.layout;
  std::map<uint32_t, Kind::Commas> commas;
  for (const pb::Feature& feature : signature.features()) {
    const bool absent = !kind_of(feature).has_column || (partial && !file.find(feature.name()));
    const int column = absent ? -1 : file.require(feature.name(), "the model reads", signature);
    layout.add_feature_columns(column);
    if (absent) continue;
    check_shape(file, column, feature);
    commas[column] =
        feature.form().whole_numbers() ? Kind::Commas::kDecimal : kind_of(feature).commas;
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
