#include "apps/commands/compare/summary.h"

#include <cmath>

#include <fmt/format.h>

#include "apps/cli/table_text.h"
#include "base/text/csv.h"
#include "base/text/text.h"
#include "report/page.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

// The mean and the sample's standard deviation, or null where they are undefined.
std::pair<Json, Json> spread_of(const std::vector<Json>& runs, const char* pointer) {
  std::vector<double> values;
  for (const Json& run : runs) {
    const Json& value = run.at(Json::json_pointer(pointer));
    if (value.is_null()) return {};
    values.push_back(value);
  }
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double squares = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, values.size() > 1 ? Json(std::sqrt(squares / (count - 1))) : Json()};
}

std::string settings_text(const Json& row) {
  std::vector<std::string> assignments;
  for (const auto& [key, value] : row["settings"].items()) {
    assignments.push_back(key + "=" + value.get<std::string>());
  }
  return fmt::to_string(fmt::join(assignments, " "));
}

std::string name_of_row(const Json& row) {
  return row["model"].get<std::string>() +
         (row["settings"].empty() ? "" : " " + settings_text(row));
}

std::string with_deviation(const Json& row, const std::string& key) {
  if (row[key].is_null()) return "undefined";
  const Json& deviation = row[key + "_sd"];
  return fmt::format("{:.4f}", row[key].get<double>()) +
         (deviation.is_null() ? "" : fmt::format(" ± {:.4f}", deviation.get<double>()));
}

bool have_same_rows(const Json& results) {
  std::set<Json> counts;
  for (const Json& row : results) {
    Json own;
    for (const Json& label : row["runs"][0]["test"].value("labels", Json()))
      own.push_back(label["rows"]);
    counts.insert(own);
  }
  return counts.size() <= 1;
}

bool is_grouped(const Json& summary) {
  return !summary["results"].empty() && summary["results"][0].contains("group_auc");
}

std::vector<std::vector<std::string>> summary_table(const Json& summary) {
  const Json& rows = summary["results"];
  std::vector<std::vector<std::string>> lines = {
      {"model", "seeds", "test AUC", "test logloss", "valid logloss", "rows/s"}};
  const bool grouped = is_grouped(summary);
  if (grouped) lines[0].insert(lines[0].begin() + 3, "per group");
  for (const Json& row : rows) {
    lines.push_back({name_of_row(row), row["seeds"].dump(), with_deviation(row, "auc"),
                     with_deviation(row, "logloss"),
                     fmt::format("{:.4f}{}", row["valid_logloss"].get<double>(),
                                 !row["settings"].empty() && row["chosen"] ? " *" : ""),
                     with_commas(std::llround(row["rows_per_second"].get<double>()))});
    if (grouped) lines.back().insert(lines.back().begin() + 3, with_deviation(row, "group_auc"));
  }
  return lines;
}

}  // namespace

Json summarise(const std::vector<Candidate>& candidates) {
  Json rows = Json::array();
  std::map<std::string, size_t> best_of_model;
  for (const Candidate& candidate : candidates) {
    if (candidate.runs.empty()) continue;
    const std::string& model = candidate.settings.model.name;
    Json row = {{"model", model}, {"settings", Json::object()}, {"seeds", candidate.runs.size()}};
    for (const std::string& assignment : candidate.assignments) {
      const size_t equals = assignment.find('=');
      row["settings"][assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
    const std::string loss =
        candidate.runs[0]["valid"].contains("total_loss") ? "total_loss" : "logloss";
    for (const std::string key : {"auc", "logloss", "group_auc"}) {
      if (!candidate.runs[0]["test"].contains(key)) continue;
      const auto [mean, deviation] =
          spread_of(candidate.runs, ("/test/" + (key == "logloss" ? loss : key)).c_str());
      row[key] = mean;
      row[key + "_sd"] = deviation;
    }
    row["rows_per_second"] = spread_of(candidate.runs, "/rows_per_second").first;
    row["valid_auc"] = spread_of(candidate.runs, "/valid/auc").first;
    row["valid_logloss"] = spread_of(candidate.runs, ("/valid/" + loss).c_str()).first;
    row["chosen"] = false;
    row["runs"] = candidate.runs;
    rows.push_back(row);
    size_t& best = best_of_model.try_emplace(model, rows.size() - 1).first->second;
    if (row["valid_logloss"] < rows[best]["valid_logloss"]) best = rows.size() - 1;
  }
  for (const auto& [model, best] : best_of_model) rows[best]["chosen"] = true;
  return {{"results", rows}};
}

std::string summary_text(const Json& summary) {
  const Json& rows = summary["results"];
  const bool has_grid = !rows.empty() && !rows[0]["settings"].empty();
  return table_text(summary_table(summary), is_grouped(summary) ? "llllllr" : "lllllr") +
         (has_grid ? "* each model's best on the validation rows\n" : "") +
         (have_same_rows(rows) ? ""
                               : "esmm reads some empty labels as 0, so its losses cannot be "
                                 "compared with the others'; write those 0s out\n");
}

std::string summary_page(const Json& summary, const Path& study) {
  constexpr size_t kMostCurves = 10;
  const Json& rows = summary["results"];
  std::vector<ReportedModel> models;
  for (const Json& row : rows) {
    if (rows.size() > kMostCurves && !row["chosen"]) continue;
    const std::string run = row["runs"][0]["run"];
    models.push_back(reported(name_of_row(row), read_manifest(study / run)));
  }
  return report_page(models, summary_table(summary));
}

std::string summary_csv(const Json& summary) {
  std::vector<std::string> keys = {"model",     "settings",      "seeds",      "auc",
                                   "auc_sd",    "logloss",       "logloss_sd", "rows_per_second",
                                   "valid_auc", "valid_logloss", "chosen"};
  if (is_grouped(summary)) keys.insert(keys.end(), {"group_auc", "group_auc_sd"});
  std::string text = csv_line(keys);
  for (const Json& row : summary["results"]) {
    std::vector<std::string> cells = {row["model"], settings_text(row)};
    for (size_t i = cells.size(); i < keys.size(); ++i) {
      cells.push_back(row[keys[i]].is_null() ? "" : row[keys[i]].dump());
    }
    text += csv_line(cells);
  }
  return text;
}

}  // namespace clickmill
