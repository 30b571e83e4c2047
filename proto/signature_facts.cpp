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

std::vector<std::string> label_names(const pb::ModelSignature& signature) {
  std::vector<std::string> names;
  for (const pb::Task& task : signature.tasks()) names.push_back(task.column());
  return names;
}

int64_t longest_dim(const pb::ModelSignature& signature) {
  int64_t longest = 0;
  for (const pb::Table& table : signature.tables())
    longest = std::max<int64_t>(longest, table.counts_clicks() ? 0 : table.dim());
  return longest;
}

int64_t number_count(const pb::ModelSignature& signature) {
  int64_t count = 0;
  for (const pb::Feature& feature : signature.features()) count += number_count(signature, feature);
  return count;
}

std::vector<HistoryLink> history_links(const pb::ModelSignature& signature) {
  std::vector<HistoryLink> links;
  const auto& features = signature.features();
  for (int list = 0; list < features.size(); ++list) {
    for (int f = 0; is_history(features[list]) && f < features.size(); ++f) {
      if (!is_list(features[f]) && features[f].seed() == features[list].seed())
        links.push_back({list, f});
    }
  }
  return links;
}

std::vector<std::vector<HistoryLink>> parallel_histories(const pb::ModelSignature& signature) {
  std::vector<std::vector<HistoryLink>> groups;
  for (const HistoryLink& link : history_links(signature)) {
    const pb::Feature& own = signature.features(link.list);
    const auto group = std::ranges::find_if(groups, [&](const std::vector<HistoryLink>& links) {
      const pb::Feature& other = signature.features(links[0].list);
      return !own.parallel_to().empty() && other.parallel_to() == own.parallel_to() &&
             other.table() == own.table();
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(link);
  }
  return groups;
}

}  // namespace clickmill
