#include "base/error.h"
#include "base/in_order.h"
#include "data/sequence/sorter.h"
#include "metrics/group_auc.h"
#include "metrics/metrics.h"
#include "metrics/tallies.h"
#include "scheduler/score/scoring_passes.h"

namespace clickmill {
namespace {

struct GroupedRow {
  uint64_t task;
  uint64_t group;
  float logit;
  float signed_weight;  // Positive for a click.
};

// Rows are dealt by their group into parts, which are sorted and scored side by side.
class GroupedRows {
 public:
  void add(const pb::GroupedRows& rows) {
    for (int i = 0; i < rows.groups_size(); ++i) {
      const GroupedRow row{rows.tasks(i), rows.groups(i), rows.logits(i),
                           rows.clicked(i) ? rows.weights(i) : -rows.weights(i)};
      parts_[row.group % kParts].add(bytes_of(std::span(&row, 1)));
    }
  }

  std::vector<GroupAuc> finish(int tasks) {
    std::vector<GroupAuc> total(tasks);
    InOrder<std::vector<GroupAuc>> scoring([&](std::vector<GroupAuc> part) {
      for (int t = 0; t < tasks; ++t) total[t].merge(part[t]);
    });
    for (Sorter& part : parts_) {
      scoring.add([&part, tasks] {
        std::vector<GroupAuc> own(tasks);
        part.finish([&](std::string_view record) {
          const auto row = take_bytes<GroupedRow>(record);
          own[row.task].add(row.group, row.logit, row.signed_weight > 0,
                            std::abs(row.signed_weight));
        });
        return own;
      });
    }
    scoring.finish();
    return total;
  }

 private:
  static constexpr size_t kParts = 16;

  std::vector<Sorter> parts_ = [] {
    std::vector<Sorter> parts;
    while (parts.size() < kParts) parts.emplace_back(temp_folder(), 8 << 20);
    return parts;
  }();
};

}  // namespace

pb::Scores evaluate(Cluster& cluster, const Dataset& rows, const std::string& title, RunLog& log) {
  GroupedRows by_group;
  ScoringPass pass{cluster, rows, log};
  pass.on_results = [&](const pb::Report& report) { by_group.add(report.grouped_rows()); };
  const pb::ModelSignature& signature = cluster.signature();
  const std::vector<pb::Reply> replies = pass.run(title);
  std::vector<GroupAuc> groups =
      rows.grouped() ? by_group.finish(signature.tasks_size()) : std::vector<GroupAuc>();

  std::vector<pb::Scores> labels;
  for (int t = 0; t < signature.tasks_size(); ++t) {
    Metrics metrics(signature.tasks(t));
    pb::Profile profile;
    for (const pb::Reply& reply : replies) {
      metrics.merge(reply.metrics(t));
      add_to(profile, reply.profiles(t));
    }
    pb::Scores& own = labels.emplace_back(metrics.scores());
    *own.mutable_profile() = std::move(profile);
    own.set_weighted(rows.weighted());
    if (rows.grouped() && !own.has_errors()) groups[t].finish(own);
  }
  if (std::ranges::all_of(labels, [](const pb::Scores& own) { return own.rows() == 0; }))
    throw bad_input("the files to score have no good row with a label and a weight above 0");
  pb::Scores scores = joined_scores(std::move(labels), signature);
  *scores.mutable_columns() = pass.columns;
  scores.set_bad_rows(pass.bad_rows.rows());
  return scores;
}

}  // namespace clickmill
