#include "base/error.h"
#include "data/sequence/sorter.h"
#include "metrics/group_auc.h"
#include "metrics/metrics.h"
#include "metrics/tallies.h"
#include "scheduler/score/scoring_passes.h"

namespace clickmill {
namespace {

struct GroupedRow {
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
      const GroupedRow row{own.groups(i), own.logits(i),
                           own.clicked(i) ? own.weights(i) : -own.weights(i)};
      by_group.add(bytes_of(std::span(&row, 1)));
    }
  };
  Metrics metrics;
  pb::Profile profile;
  for (const pb::Reply& reply : pass.run(pb::Job::EVAL, title)) {
    metrics.merge(reply.metrics());
    add_to(profile, reply.profile());
  }
  pb::Scores scores = metrics.scores();
  *scores.mutable_profile() = std::move(profile);
  if (scores.rows() == 0)
    throw bad_input("the files to score have no good row with a label and a weight above 0");
  *scores.mutable_columns() = pass.columns;
  scores.set_weighted(rows.weighted());
  scores.set_bad_rows(pass.bad_rows.rows());
  if (rows.grouped()) {
    GroupAuc groups;
    by_group.finish([&](std::string_view record) {
      const auto row = take_bytes<GroupedRow>(record);
      groups.add(row.group, row.logit, row.signed_weight > 0, std::abs(row.signed_weight));
    });
    groups.finish(scores);
  }
  return scores;
}

}  // namespace clickmill
