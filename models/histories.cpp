#include "models/histories.h"

#include "models/layers.h"

namespace clickmill {

// DIN's scorer reads [q, h, q - h, q * h]. The third is a sum of the first two, so it is left out.
// It reads embeddings without model.scale, which would make its softmax pick items at random.
void attend_to_histories(const Scope& net, Features& x, const ModelSettings& settings) {
  for (int i = 0; i < std::ssize(x.histories); ++i) {
    const Scope own = x.scope_of(net, x.histories[i].links[0].list);
    std::vector<int> lists;
    std::vector<int> candidates;
    for (const HistoryLink& link : x.histories[i].links) {
      lists.push_back(link.list);
      candidates.push_back(link.candidate);
    }
    const Var all = flatten(x.embeddings);
    const Var query = index_select(all, x.columns_of(candidates));
    const int64_t units = settings.attention_width;
    const Var start = dense(own / "candidate", query, units, 0.5);
    const Var w = own.param("weight", {2, query[1], units}, Init::he(query[1], 0.5));
    constexpr double kAgeFactor = 10;  // One number has to move far, in few steps.
    const Var v = concat({own.param("output", {units}, Init::he(units, 0.1)),
                          own.param("age", {1}, Init::constant(0)) * kAgeFactor});
    const Var pooled = attend(x.histories[i].items, query, start, w, v);

    const std::vector<int> columns = x.columns_of(lists);
    const Var change = pooled - index_select(all, columns);
    x.embeddings = reshape(all + index_add(change, columns, all[1]), x.embeddings.shape());
  }
}

}  // namespace clickmill
