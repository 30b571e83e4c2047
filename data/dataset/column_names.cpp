#include "data/dataset/column_names.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "data/cells/parsing.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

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
    const bool list = feature != nullptr && takes_lists(*feature);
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
  if (numbered < std::ssize(known) && number_of(names.back()) == numbered - 1) {
    for (const std::string& label : label_names(signature)) std::erase(known, label);
  }
  if (number_of(names.back()) >= std::ssize(known)) return;
  for (std::string& name : names) {
    if (!name.empty()) name = known[number_of(name)];
  }
  file.set_columns(std::move(names));
  file.has_header = file.numbered_names = false;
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
        "label, and so to lack another column; if not, name its columns in data.names",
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
  for (const std::vector<std::string>& absent : {label_names(signature), {signature.weight()}}) {
    if (names.size() <= file.layout.columns() || absent[0].empty()) continue;
    for (const std::string& name : absent) std::erase(names, name);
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

}  // namespace clickmill
