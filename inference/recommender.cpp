#include "inference/recommender.h"

#include <algorithm>
#include <set>

#include "data/dataset/block_reader.h"
#include "data/dataset/chunk_planner.h"
#include "metrics/metrics.h"
#include "proto/signature_facts.h"

namespace clickmill {

Recommender::Recommender(const pb::ModelSignature& signature, DataFile users, const DataFile& items)
    : signature_(signature), users_(std::move(users)) {
  if (signature.has_sequence()) throw bad_input("recommend needs a model without sequences");
  std::vector<bool> of_user;
  std::vector<bool> of_item;
  for (const pb::Feature& feature : signature.features()) {
    of_user.push_back(users_.find(feature.name()).has_value());
    of_item.push_back(items.find(feature.name()).has_value());
    if (of_user.back() && of_item.back()) {
      throw bad_input("{} and {} both have column {}", users_.layout.path(), items.layout.path(),
                      quoted_text(feature.name()));
    }
    if (!of_user.back() && !of_item.back() && std::ranges::count(missing_, feature.name()) == 0)
      missing_.push_back(feature.name());
  }
  const bool any_of_user = std::ranges::count(of_user, true) > 0;
  if (!any_of_user || std::ranges::count(of_item, true) == 0) {
    throw bad_input("{}:1:1: its header names no column that the model reads",
                    (any_of_user ? items : users_).layout.path());
  }
  context_.emplace(signature, of_user, of_item);
  read(items, nullptr, items_, /*once_each=*/true);
  if (items_.names.empty()) throw bad_input("{}: no items", items.layout.path());
}

void Recommender::read(const DataFile& file, const std::function<void(Named&)>& after_block,
                       Named& named, bool once_each) const {
  std::set<uint64_t> seen;
  pb::Layout layout = bind_features(file, signature_, /*partial=*/true);
  layout.set_skip_empty_rows(true);
  layout.set_max_bad_rows(0);
  layout.add_key_columns(file.naming_column());
  const RowParser parser(signature_);
  BlockReader reader;
  const auto add_row = [&](const pb::Layout& /*layout*/, Cells cells) {
    uint64_t row = 0;
    for (size_t column = 0; column < cells.size(); ++column)
      row = cells[column].with_text([&](std::string_view text) { return hash_bytes(text, row); });
    if (once_each && !seen.insert(row).second) return;
    parser.parse_row(layout, cells, named.rows);
    named.names.emplace_back(cells[file.naming_column()].to_string());
  };
  scan_dataset({layout}, reader, add_row, [&] {
    if (after_block) after_block(named);
  });
}

void Recommender::recommend(Predictor& predictor, int task, size_t top, bool lowest,
                            const Use& use) const {
  const float sign = lowest ? -1 : 1;
  Rows pairs = items_.rows;
  const auto best_for = [&](const Rows& users, size_t user) {
    pairs.items.resize(items_.rows.items.size());  // Without the last user's lists.
    context_->apply(users, user, pairs);
    const std::vector<float> logits = predictor.logits_of(pairs, context_->shared());
    std::vector<float> ranks(pairs.size());
    for (size_t item = 0; item < ranks.size(); ++item)
      ranks[item] = sign * logits[item * signature_.tasks_size() + task];
    std::vector<Choice> choices;
    for (const size_t item : highest(ranks, top))
      choices.push_back(
          {&items_.names[item], prediction_of(signature_.tasks(task), sign * ranks[item])});
    return choices;
  };
  Named block;
  const auto use_block = [&](Named& users) {
    for (size_t user = 0; user < users.names.size(); ++user)
      use(users.names[user], best_for(users.rows, user));
    users = {};
  };
  read(users_, use_block, block);
}

}  // namespace clickmill
