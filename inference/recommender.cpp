#include "inference/recommender.h"

#include <algorithm>
#include <deque>
#include <set>

#include "data/dataset/block_reader.h"
#include "data/dataset/chunk_planner.h"
#include "metrics/metrics.h"
#include "proto/signature_facts.h"

namespace clickmill {

Recommender::Recommender(const pb::ModelSignature& signature, DataFile users, const DataFile& items)
    : signature_(signature), users_(std::move(users)) {
  if (signature.has_sequence()) throw bad_input("recommend needs a model without sequences");
  bool any_of_user = false;
  for (const pb::Feature& feature : signature.features()) {
    const bool of_user = users_.find(feature.name()).has_value();
    of_item_.push_back(items.find(feature.name()).has_value());
    if (of_user && of_item_.back()) {
      throw bad_input("{} and {} both have column {}", users_.layout.path(), items.layout.path(),
                      quoted_text(feature.name()));
    }
    any_of_user = any_of_user || of_user;
    if (!of_user && !of_item_.back() && std::ranges::count(missing_, feature.name()) == 0) {
      missing_.push_back(feature.name());
    }
  }
  if (!any_of_user || std::ranges::count(of_item_, true) == 0) {
    throw bad_input("{}:1:1: its header names no column that the model reads",
                    (any_of_user ? items : users_).layout.path());
  }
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

void Recommender::join(const Rows& users, size_t user, size_t item, Rows& pair) const {
  pair.clear();
  pair.count = 1;
  pair.labels.assign(signature_.tasks_size(), kNoLabel);
  const size_t numbers = users.numbers.size() / users.size();
  for (int f = 0; f < signature_.features_size(); ++f) {
    const Rows& source = of_item_[f] ? items_.rows : users;
    const size_t row = of_item_[f] ? item : user;
    const Key cell = source.keys[row * of_item_.size() + f];
    const pb::Feature& feature = signature_.features(f);
    pair.keys.push_back(is_list(feature) ? pair.add_list(source.list(cell)) : cell);
    const float* own = source.numbers.data() + row * numbers + pair.numbers.size();
    pair.numbers.insert(pair.numbers.end(), own, own + number_count(signature_, feature));
  }
}

void Recommender::recommend(Predictor& predictor, int task, size_t top, bool lowest,
                            const Use& use) const {
  std::deque<std::string> waiting;  // Users whose pairs are not all scored.
  std::vector<Choice> choices;      // Of the first of them, with logits.
  const auto choose = [&] {
    const auto end = choices.begin() + static_cast<ptrdiff_t>(std::min(top, choices.size()));
    std::ranges::partial_sort(choices, end, {}, [&](const Choice& choice) {
      return std::pair(lowest ? choice.score : -choice.score, choice.item);
    });
    choices.erase(end, choices.end());
    for (Choice& choice : choices)
      choice.score = prediction_of(signature_.tasks(task), choice.score);
    use(waiting.front(), choices);
    waiting.pop_front();
    choices.clear();
  };

  Batcher& batcher = predictor.open_batch();
  const auto score_batch = [&] {
    const int64_t rows = batcher.size();
    for (const float logit : std::span(predictor.score_batch()[task]).first(rows)) {
      choices.push_back({&items_.names[choices.size()], logit});
      if (choices.size() == items_.names.size()) choose();
    }
  };

  Named block;
  Rows pair;
  read(
      users_,
      [&](Named& users) {
        for (size_t user = 0; user < users.names.size(); ++user) {
          waiting.push_back(users.names[user]);
          for (size_t item = 0; item < items_.names.size(); ++item) {
            join(users.rows, user, item, pair);
            while (!batcher.add(pair, 0)) score_batch();
          }
        }
        users = {};
      },
      block);
  score_batch();
}

}  // namespace clickmill
