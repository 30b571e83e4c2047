#include "apps/cli/results.h"

#include <fmt/format.h>

#include "base/text/text.h"
#include "metrics/metrics.h"

namespace clickmill {

void print_json(const Json& json) { fmt::print("{}\n", json_text(json)); }

namespace {

Json label_json(const pb::Scores& scores) {
  const auto figure = [](bool known, double value) { return known ? Json(value) : Json(); };
  const bool scored = scores.rows() > 0;
  const bool rate = scored && !scores.has_errors();
  Json json = {{"rows", scores.rows()},
               {"auc", figure(scores.has_auc(), scores.auc())},
               {"logloss", figure(rate, scores.logloss())},
               {"click_rate", figure(rate, scores.click_rate())},
               {"mean_prediction", figure(scored, scores.mean_prediction())},
               {"pr_auc", figure(scores.has_pr_auc(), scores.pr_auc())},
               {"constant_logloss", figure(rate, constant_logloss(scores))},
               {"normalised_entropy",
                figure(scores.has_auc(), scores.logloss() / constant_logloss(scores))}};
  if (const pb::Errors& errors = scores.errors(); scores.has_errors()) {
    json.update({{"rmse", figure(scored, errors.rmse())},
                 {"mae", figure(scored, errors.mae())},
                 {"r2", figure(errors.has_r2(), errors.r2())},
                 {"mean_label", figure(scored, scores.click_rate())},
                 {"loss", figure(scored, scores.logloss())}});
  }
  if (scores.has_groups()) {
    json["group_auc"] = figure(scores.has_group_auc(), scores.group_auc());
    json["groups"] = scores.groups();
  }
  if (scores.weighted()) json["weighted"] = true;
  return json;
}

}  // namespace

Json scores_json(const pb::Scores& scores, const CountsByColumn& of_training) {
  Json json = label_json(scores);
  for (const pb::Scores& label : scores.labels()) json["labels"][label.label()] = label_json(label);
  if (!scores.labels().empty() || scores.has_errors()) json["total_loss"] = total_loss(scores);
  if (scores.bad_rows() > 0) json["bad_rows"] = scores.bad_rows();
  for (const auto& [column, scored, training] : column_shares(scores.columns(), of_training)) {
    json["columns"][column] = {{"unseen", scored.unseen},
                               {"missing", scored.missing},
                               {"training_unseen", training ? Json(training->unseen) : Json()},
                               {"training_missing", training ? Json(training->missing) : Json()}};
  }
  return json;
}

double total_loss_in(const Json& scores) {
  return scores.at(scores.contains("total_loss") ? "total_loss" : "logloss");
}

std::string scores_text(const pb::Scores& scores) {
  std::vector<std::string> lines;
  for (const pb::Scores* own : scores_by_label(scores)) {
    lines.push_back(fmt::format("{} on {} ({} {:.4f}, mean prediction {:.4f})", describe(*own),
                                count_of(own->rows(), "row"),
                                own->has_errors() ? "mean label" : "click rate", own->click_rate(),
                                own->mean_prediction()));
  }
  return fmt::to_string(fmt::join(lines, "\n  "));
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
