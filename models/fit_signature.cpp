// Chooses the length of each column's embeddings, and so the tables.

#include <absl/strings/match.h>

#include "base/error.h"
#include "base/text/text.h"
#include "models/catalog.h"
#include "proto/signature_facts.h"

namespace clickmill {
namespace {

// Sets the entries of `dims`, which is by feature, for the columns that model.dims names.
void apply_named_dims(const ModelSettings& settings, const pb::ModelSignature& signature,
                      std::vector<int>& dims) {
  constexpr int kLongest = 1024;
  for (const auto& [column, text] : settings.dims) {
    const auto refuse = [&, &name = column](const std::string& cause) {
      throw bad_input("model.dims names {}, {}", quoted_text(name), cause);
    };
    const double dim = parse_number(text).value_or(0);
    if (dim < 1 || dim > kLongest || dim != std::floor(dim))
      refuse(fmt::format("whose length must be a whole number from 1 to {}", kLongest));
    if (!has_embeddings(settings.name))
      refuse(fmt::format("and {} has no embeddings", settings.name));
    bool found = false;
    for (int f = 0; f < signature.features_size(); ++f) {
      const pb::Feature& feature = signature.features(f);
      if (!absl::EqualsIgnoreCase(feature.name(), column)) continue;
      if (is_history(feature))
        refuse(fmt::format("which shares the embeddings of {}; name that",
                           quoted_text(feature.history_of())));
      dims[f] = static_cast<int>(dim);
      found = true;
    }
    if (!found) refuse("which is no column that the model reads");
  }
}

uint32_t table_of_length(int dim, pb::ModelSignature& signature) {
  for (int t = 0; t < signature.tables_size(); ++t) {
    if (std::cmp_equal(signature.tables(t).dim(), dim)) return t;
  }
  pb::Table& table = *signature.add_tables();
  table.set_name(fmt::format("dim{}", dim));
  table.set_dim(dim);
  return signature.tables_size() - 1;
}

}  // namespace

void fit_signature(const ModelSettings& settings, pb::ModelSignature& signature, bool keep_tables) {
  const Model& model = find_model(settings.name);
  // A linear weight serves one label, so a model that has nothing else needs room for the others.
  const int usual =
      settings.dim.value_or(signature.tasks_size() > 1 ? 2 * signature.tasks_size() : 0);
  const bool by_column = !settings.dim && model.input == Model::Input::kColumns;
  std::vector<int> dims;
  for (pb::Feature& feature : *signature.mutable_features()) {
    feature.set_pooling(model.pooling);
    dims.push_back(by_column ? ladder_size(feature) : usual);
  }
  const int first = by_column ? std::max(1, std::ranges::max(dims)) : usual;
  if (!keep_tables || settings.dim || first == 0 || signature.tables(0).dim() == 0)
    signature.mutable_tables(0)->set_dim(first);
  if (!keep_tables) {
    apply_named_dims(settings, signature, dims);
    for (int f = 0; f < signature.features_size(); ++f) {
      if (!is_history(signature.features(f)))
        signature.mutable_features(f)->set_table(table_of_length(dims[f], signature));
    }
  }
  for (const auto [list, candidate] : history_links(signature))
    signature.mutable_features(list)->set_table(signature.features(candidate).table());
}

}  // namespace clickmill
