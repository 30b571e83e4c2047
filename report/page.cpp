#include "report/page.h"

#include <fmt/format.h>

#include "base/text/text.h"
#include "metrics/metrics.h"
#include "report/page.css.h"
#include "report/sections.h"

namespace clickmill {
namespace {

std::vector<std::pair<std::string, std::string>> figures_of(const ReportedModel& model) {
  const pb::Scores& scores = model.scores;
  const pb::Errors& errors = scores.errors();
  const pb::TrainerState& trainer_state = model.manifest.trainer_state();
  const bool scored = scores.rows() > 0;
  const bool rate = scored && !scores.has_errors();
  const bool quantity = scored && scores.has_errors();
  const auto figure = [](bool known, double value) {
    return known ? fmt::format("{:.4f}", value) : "";
  };
  return {
      {"model", model.name},
      {"AUC", figure(scores.has_auc(), scores.auc())},
      {"per group", figure(scores.has_group_auc(), scores.group_auc())},
      {"PR-AUC", figure(scores.has_pr_auc(), scores.pr_auc())},
      {"logloss", figure(rate, scores.logloss())},
      {"of a constant", figure(rate, constant_logloss(scores))},
      {"normalised entropy", figure(scores.has_auc(), scores.logloss() / constant_logloss(scores))},
      {"click rate", figure(rate, scores.click_rate())},
      {"RMSE", figure(quantity, errors.rmse())},
      {"MAE", figure(quantity, errors.mae())},
      {"R²", figure(errors.has_r2(), errors.r2())},
      {"mean label", figure(quantity, scores.click_rate())},
      {"mean prediction", figure(scored, scores.mean_prediction())},
      {"scored on",
       scored ? fmt::format("{} {}", with_commas(scores.rows()), model.scored_on) : ""},
      {"epoch kept", fmt::format("{} of {}", model.manifest.epochs(),
                                 std::max(model.manifest.epochs(), trainer_state.epochs()))},
      {"trained on", count_of(std::max(trainer_state.rows(), model.manifest.rows()), "row")},
      {"in", trainer_state.seconds() > 0 ? duration_text(trainer_state.seconds()) : ""}};
}

// It leaves out the figures that no model has.
Html overview(const std::vector<ReportedModel>& models) {
  std::vector<std::vector<std::pair<std::string, std::string>>> all;
  all.reserve(models.size());
  for (const ReportedModel& model : models) all.push_back(figures_of(model));
  std::vector<std::vector<std::string>> rows(1 + models.size());
  Html tiles;  // Tiles wrap on a narrow screen.
  for (size_t i = 0; !all.empty() && i < all[0].size(); ++i) {
    if (std::ranges::all_of(all, [&](const auto& own) { return own[i].second.empty(); })) continue;
    rows[0].push_back(all[0][i].first);
    for (size_t m = 0; m < all.size(); ++m) rows[1 + m].push_back(all[m][i].second);
    if (i > 0) tiles += html_table({{all[0][i].first}, {all[0][i].second}});
  }
  return card("", models.size() == 1 ? element(R"(div class="tiles")", tiles) : html_table(rows));
}

// A model of several labels stands for one of each.
std::vector<ReportedModel> by_label(const std::vector<ReportedModel>& models) {
  std::vector<ReportedModel> all;
  for (const ReportedModel& model : models) {
    for (const pb::Scores* scores : scores_by_label(model.scores)) {
      ReportedModel& own =
          all.emplace_back(ReportedModel{model.name, model.manifest, *scores, model.scored_on});
      if (!scores->label().empty())
        own.name = (models.size() > 1 ? model.name + ": " : "") + scores->label();
    }
  }
  return all;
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
  const std::vector<ReportedModel> labels = by_label(models);
  body += overview(labels) + cautions(models) + curves_section(models, labels);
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
