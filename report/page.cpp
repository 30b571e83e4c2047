#include "report/page.h"

#include <fmt/format.h>

#include "base/text/text.h"
#include "metrics/metrics.h"
#include "report/page.css.h"
#include "report/sections.h"

namespace clickmill {
namespace {

Html overview(const std::vector<ReportedModel>& models) {
  const bool grouped = std::ranges::any_of(
      models, [](const ReportedModel& model) { return model.scores.has_group_auc(); });
  std::vector<std::vector<std::string>> rows = {
      {"model", "AUC", "PR-AUC", "logloss", "of a constant", "normalised entropy", "click rate",
       "mean prediction", "scored on", "epoch kept", "trained on", "in"}};
  if (grouped) rows[0].insert(rows[0].begin() + 2, "per group");
  for (const ReportedModel& model : models) {
    const pb::Scores& scores = model.scores;
    const pb::TrainerState& trainer_state = model.manifest.trainer_state();
    const bool scored = scores.rows() > 0;
    const auto figure = [](bool known, double value) {
      return known ? fmt::format("{:.4f}", value) : "";
    };
    rows.push_back({model.name, figure(scores.has_auc(), scores.auc()),
                    figure(scores.has_pr_auc(), scores.pr_auc()), figure(scored, scores.logloss()),
                    figure(scored, constant_logloss(scores)),
                    figure(scores.has_auc(), scores.logloss() / constant_logloss(scores)),
                    figure(scored, scores.click_rate()), figure(scored, scores.mean_prediction()),
                    scored ? fmt::format("{} {}", with_commas(scores.rows()), model.scored_on) : "",
                    fmt::format("{} of {}", model.manifest.epochs(),
                                std::max(model.manifest.epochs(), trainer_state.epochs())),
                    count_of(std::max(trainer_state.rows(), model.manifest.rows()), "row"),
                    trainer_state.seconds() > 0 ? duration_text(trainer_state.seconds()) : ""});
    if (grouped)
      rows.back().insert(rows.back().begin() + 2,
                         figure(scores.has_group_auc(), scores.group_auc()));
  }
  if (models.size() > 1) return card("", html_table(rows));
  Html tiles;  // Tiles wrap on a narrow screen.
  for (size_t i = 1; i < rows[0].size(); ++i) {
    if (!rows[1][i].empty()) tiles += html_table({{rows[0][i]}, {rows[1][i]}});
  }
  return card("", element(R"(div class="tiles")", tiles));
}

Html cautions(const std::vector<ReportedModel>& models) {
  const auto any = [&](const auto& holds) { return std::ranges::any_of(models, holds); };
  if (any([](const ReportedModel& model) { return model.scores.bands().empty(); })) {
    return element("p",
                   "ROC, calibration and the fields need rows that were not trained on. Train with "
                   "--valid or --test, or run: clickmill report DIR --data FILE");
  }
  const pb::Scores& first = models[0].scores;
  if (any([&](const ReportedModel& model) {
        return model.scores.rows() != first.rows() ||
               std::abs(model.scores.click_rate() - first.click_rate()) > 1e-9;
      })) {
    return element("p",
                   "These models were scored on different rows. To compare them on the same, add "
                   "--data FILE to clickmill report.");
  }
  return first.weighted() ? element("p", "Rows count by their weights.") : Html();
}

}  // namespace

ReportedModel reported(std::string name, pb::Manifest manifest) {
  ReportedModel model{std::move(name), std::move(manifest)};
  const pb::Manifest& saved = model.manifest;
  model.scores = saved.has_test() ? saved.test() : saved.trainer_state().valid();
  if (model.scores.rows() > 0) model.scored_on = saved.has_test() ? "test rows" : "validation rows";
  return model;
}

std::string report_page(const std::vector<ReportedModel>& models,
                        const std::vector<std::vector<std::string>>& study) {
  const std::string title = models.size() == 1 ? models[0].name : count_of(models.size(), "model");
  Html body = element("h1", title);
  if (!study.empty()) {
    body += card("", html_table(study)) + element("p",
                                                  "Below is the first seed's run of each, or of "
                                                  "each model's best (*) if there are many.");
  }
  body += overview(models) + cautions(models) + curves_section(models);
  for (const ReportedModel& model : models) {
    body += models.size() == 1
                ? model_section(model)
                : element("details", element("summary", model.name) + model_section(model));
  }
  const Html head = Html{R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
                         R"(<meta http-equiv="Content-Security-Policy" )"
                         R"(content="default-src 'none'; style-src 'unsafe-inline'">)"} +
                    element("title", title + " - clickmill") +
                    element("style", Html{std::string(kStyleSheet)});
  return fmt::format("{}{}</head>\n{}</html>\n", kPageStart, head.markup,
                     element("body", body).markup);
}

}  // namespace clickmill
