#include "proto/signature_facts.h"

#include <map>

namespace clickmill {

std::vector<TableFields> fields_by_table(const pb::ModelSignature& signature) {
  std::map<std::pair<uint32_t, uint64_t>, int> first_with_rows;
  std::vector<std::pair<int, int>> order;  // The first feature that has its rows, and the feature.
  for (int f = 0; f < signature.features_size(); ++f) {
    const pb::Feature& feature = signature.features(f);
    order.emplace_back(
        first_with_rows.try_emplace({feature.table(), feature.seed()}, f).first->second, f);
  }
  std::ranges::sort(order);
  std::vector<TableFields> tables(signature.tables_size());
  for (const auto& [first, f] : order) {
    TableFields& fields = tables.at(signature.features(f).table());
    fields.features.push_back(f);
    fields.shares_rows.push_back(first != f);
    fields.has_lists = fields.has_lists || is_list(signature.features(f));
  }
  for (int c = 0; c < signature.crosses_size(); ++c) {
    tables.back().of_crosses = true;
    tables.back().features.push_back(c);
    tables.back().shares_rows.push_back(false);
  }
  return tables;
}

}  // namespace clickmill
