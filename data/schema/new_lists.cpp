#include "data/schema/new_lists.h"

#include "data/dataset/chunk_planner.h"
#include "data/dataset/column_names.h"
#include "data/kinds/kinds.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

void add_new_lists(const DataFile& given, const pb::ModelSignature& signature, bool with_label,
                   std::map<std::string, std::string>& found) {
  constexpr int64_t kRows = 1000;
  const DataFile file = with_names(given, signature, with_label);
  pb::ModelSignature names;
  std::vector<std::unique_ptr<Sampler>> samplers;
  for (const pb::Feature& feature : signature.features()) {
    const std::optional<int> column = file.find(feature.name());
    if ((&kind_of(feature) != &kCategoryKind && &kind_of(feature) != &kIdKind) ||
        !feature.form().single_names() || feature.form().missing() == 1 || !column ||
        file.shape_of(*column) > ColumnShape::kName)
      continue;
    samplers.push_back(kListKind.sampler(*names.add_features() = feature));
  }
  if (samplers.empty()) return;
  pb::Layout layout = bind_features(file, names, false);
  layout.clear_selection();
  layout.set_numbered(false);
  layout.set_max_bad_rows(UINT32_MAX);  // The pass that reads them reports them.
  const std::optional<pb::Chunk> chunk =
      ChunkPlanner(for_sampling({layout}), {.rows = kRows}).next();
  if (!chunk) return;
  std::vector<bool> filled(samplers.size());
  BlockReader().read(*chunk, [&](const pb::Layout& /*layout*/, Cells cells) {
    for (int f = 0; f < names.features_size(); ++f) {
      const Cell cell = cells[layout.feature_columns(f)];
      if (is_missing(cell)) continue;
      cell.with_text([&](std::string_view text) { return samplers[f]->see(text); });
      filled[f] = true;
    }
  });
  for (int f = 0; f < names.features_size(); ++f) {
    pb::Feature& feature = *names.mutable_features(f);
    if (filled[f] && samplers[f]->recognises(feature))
      found[feature.name()] = feature.list_separator();
  }
}

Error holds_lists(const DataFile& file, const std::string& column, const std::string& separator) {
  return bad_input(
      "{}: {} holds lists, and in the training rows single values; train with data.lists giving it "
      "the separator {}",
      file.layout.path(), quoted_text(column), quoted_text(separator));
}

}  // namespace

std::map<std::string, std::string> find_new_lists(const std::vector<DataFile>& files,
                                                  const pb::ModelSignature& signature,
                                                  bool with_label) {
  std::map<std::string, std::string> found;
  if (!files.empty()) add_new_lists(files.front(), signature, with_label, found);
  if (files.size() > 1) add_new_lists(files.back(), signature, with_label, found);
  return found;
}

void refuse_new_lists(const std::vector<DataFile>& files, const pb::ModelSignature& signature) {
  const std::map<std::string, std::string> found = find_new_lists(files, signature, true);
  if (!found.empty()) throw holds_lists(files.back(), found.begin()->first, found.begin()->second);
}

void read_new_lists(const std::vector<DataFile>& files, bool with_label,
                    pb::ModelSignature& signature) {
  for (const auto& [column, separator] : find_new_lists(files, signature, with_label)) {
    const auto own = std::ranges::find(*signature.mutable_features(), column, &pb::Feature::name);
    const auto is_crossed = [&](const pb::Cross& cross) {
      return std::ranges::count(cross.features(), own - signature.mutable_features()->begin()) > 0;
    };
    const bool is_candidate =
        std::ranges::count(signature.features(), column, &pb::Feature::history_of) > 0;
    if (&kind_of(*own) != &kCategoryKind || is_candidate ||
        std::ranges::any_of(signature.crosses(), is_crossed))
      throw holds_lists(files.back(), column, separator);
    *own = with_kind(kListKind, *own);
    own->set_list_separator(separator);
    own->set_brackets(true);
  }
}

}  // namespace clickmill
