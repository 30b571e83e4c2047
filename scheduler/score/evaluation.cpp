#include "base/error.h"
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

}  // namespace

pb::Scores evaluate(Cluster& cluster, const Dataset& rows, const std::string& title, RunLog& log) {
  Sorter by_group(temp_folder());
  ScoringPass pass{cluster, rows, log};
  pass.on_results = [&](const pb::Report& report) {
    const pb::GroupedRows& own = report.grouped_rows();
    for (int i = 0; i < own.groups_size(); ++i) {
      const GroupedRow row{own.tasks(i), own.groups(i), own.logits(i),
                           own.clicked(i) ? own.weights(i) : -own.weights(i)};
      by_group.add(bytes_of(std::span(&row, 1)));
    }
  };
  const pb::ModelSignature& signature = cluster.signature();
  const std::vector<pb::Reply> replies = pass.run(pb::Job::EVAL, title);
  std::vector<GroupAuc> groups(signature.tasks_size());
  by_group.finish([&](std::string_view record) {
    const auto row = take_bytes<GroupedRow>(record);
    groups[row.task].add(row.group, row.logit, row.signed_weight > 0, std::abs(row.signed_weight));
  });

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
