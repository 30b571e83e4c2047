#include "apps/cli/results.h"

#include <fmt/format.h>

#include "base/text/text.h"
#include "metrics/metrics.h"

namespace clickmill {

void print_json(const Json& json) { fmt::print("{}\n", json_text(json)); }

Json scores_json(const pb::Scores& scores, const CountsByColumn& of_training) {
  Json json = {{"rows", scores.rows()},
               {"auc", scores.has_auc() ? Json(scores.auc()) : Json()},
               {"logloss", scores.logloss()},
               {"click_rate", scores.click_rate()},
               {"mean_prediction", scores.mean_prediction()},
               {"pr_auc", scores.has_pr_auc() ? Json(scores.pr_auc()) : Json()},
               {"constant_logloss", constant_logloss(scores)},
               {"normalised_entropy",
                scores.has_auc() ? Json(scores.logloss() / constant_logloss(scores)) : Json()}};
  if (scores.has_groups()) {
    json["group_auc"] = scores.has_group_auc() ? Json(scores.group_auc()) : Json();
    json["groups"] = scores.groups();
  }
  if (scores.weighted()) json["weighted"] = true;
  if (scores.bad_rows() > 0) json["bad_rows"] = scores.bad_rows();
  for (const auto& [column, scored, training] : column_shares(scores.columns(), of_training)) {
    json["columns"][column] = {{"unseen", scored.unseen},
                               {"missing", scored.missing},
                               {"training_unseen", training ? Json(training->unseen) : Json()},
                               {"training_missing", training ? Json(training->missing) : Json()}};
  }
  return json;
}

std::string scores_text(const pb::Scores& scores) {
  return fmt::format("{} on {} (click rate {:.4f}, mean prediction {:.4f})", describe(scores),
                     count_of(scores.rows(), "row"), scores.click_rate(), scores.mean_prediction());
}

double rows_per_second(const pb::Outcome& outcome) {
  const pb::TrainerState& trainer_state = outcome.model().trainer_state();
  return trainer_state.seconds() > 0
             ? static_cast<double>(trainer_state.rows()) / trainer_state.seconds()
             : 0;
}

std::string times_text(const pb::Outcome& outcome) {
  double reading = 0;
  double waiting = 0;
  double computing = 0;
  for (const pb::Times& times : outcome.model().trainer_state().times()) {
    reading += times.reading();
    waiting += times.waiting();
    computing += times.computing();
  }
  const double percent = (reading + waiting + computing) / 100;
  return fmt::format(
      "the workers' time: {:.0f}% computing, {:.0f}% waiting for rows, {:.0f}% for servers",
      computing / percent, reading / percent, waiting / percent);
}

Json training_json(const pb::Outcome& outcome) {
  const pb::TrainerState& trainer_state = outcome.model().trainer_state();
  Json json = {{"rows", trainer_state.rows()},
               {"seconds", outcome.seconds()},
               {"rows_per_second", rows_per_second(outcome)},
               {"flops_per_row", outcome.flops_per_row()},
               {"epochs", trainer_state.epochs()},
               {"best_epoch", outcome.model().epochs()},
               {"keys", outcome.keys()},
               {"evicted", trainer_state.evicted()},
               {"workers", outcome.workers()},
               {"servers", outcome.servers()},
               {"restarts", outcome.restarts()},
               {"rows_repeated", trainer_state.rows_again()},
               {"bad_rows", trainer_state.bad_rows()},
               {"batches_in_flight", trainer_state.in_flight_seconds() / trainer_state.seconds()},
               {"busy_workers", trainer_state.busy_seconds() / trainer_state.seconds()},
               {"worker_seconds", Json::object()}};
  for (const pb::Times& times : trainer_state.times()) {
    json["worker_seconds"][times.worker()] = {{"rows", times.rows()},
                                              {"reading", times.reading()},
                                              {"waiting", times.waiting()},
                                              {"computing", times.computing()}};
  }
  if (trainer_state.has_valid())
    json["valid"] = scores_json(trainer_state.valid(), outcome.model().training_columns());
  if (outcome.has_test())
    json["test"] = scores_json(outcome.test(), outcome.model().training_columns());
  return json;
}

}  // namespace clickmill
