#include "apps/results.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "core/base/text.h"
#include "core/metrics/metrics.h"

namespace clickmill {

Json scores_json(const pb::Scores& scores) {
  return {{"rows", scores.rows()},
          {"auc", scores.has_auc() ? Json(scores.auc()) : Json()},
          {"logloss", scores.logloss()},
          {"click_rate", scores.click_rate()},
          {"mean_prediction", scores.mean_prediction()}};
}

std::string scores_text(const pb::Scores& scores) {
  return fmt::format("{} on {} (click rate {:.4f}, mean prediction {:.4f})", describe(scores),
                     count_of(scores.rows(), "row"), scores.click_rate(), scores.mean_prediction());
}

double rows_per_second(const pb::Outcome& outcome) {
  return static_cast<double>(outcome.rows()) / outcome.training_seconds();
}

Json training_json(const pb::Outcome& outcome) {
  Json json = {{"rows", outcome.rows()},
               {"seconds", outcome.seconds()},
               {"rows_per_second", rows_per_second(outcome)},
               {"flops_per_row", outcome.flops_per_row()},
               {"epochs", outcome.epochs()},
               {"best_epoch", outcome.model().epochs()},
               {"keys", outcome.keys()},
               {"workers", outcome.workers()},
               {"servers", outcome.servers()},
               {"restarts", 0}};  // A role that dies ends the job, so one that finished had none.
  if (outcome.has_valid()) json["valid"] = scores_json(outcome.valid());
  if (outcome.has_test()) json["test"] = scores_json(outcome.test());
  return json;
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (std::string cell : cells) {
    if (cell.find_first_of("=+-@\t\r") == 0 && !parse_number(cell)) cell.insert(0, "'");
    if (cell.find_first_of("\",;\t\r\n") != std::string::npos) {
      cell = '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
    }
    line += cell + ',';
  }
  line.back() = '\n';
  return line;
}

}  // namespace clickmill
