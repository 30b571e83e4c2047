#include <fmt/format.h>

#include "metrics/tallies.h"
#include "report/chart.h"
#include "report/sections.h"

namespace clickmill {
namespace {

using Points = std::vector<Series::Point>;

// Neighbouring points of the loss curve are averaged, since a single point is mostly noise.
Points loss_points(const pb::TrainerState& trainer_state) {
  const pb::LossCurve& curve = trainer_state.curve();
  const int reach = curve.rows_size() / 25;
  Points points;
  auto trained = static_cast<double>(trainer_state.rows());
  for (int i = curve.rows_size() - 1; i >= 0; trained -= static_cast<double>(curve.rows(i--))) {
    const int near = std::min(reach, i);
    double rows = 0;
    double loss = 0;
    for (int j = i - near; j <= std::min(i + near, curve.rows_size() - 1); ++j) {
      rows += static_cast<double>(curve.rows(j));
      loss += curve.losses(j);
    }
    points.push_back({trained, loss / rows});
  }
  return points;
}

Points roc_points(const pb::Scores& scores) {
  if (!scores.has_auc() || scores.bands().empty()) return {};
  Points points = {{0, 0}};
  for (int i = scores.bands_size() - 1; i >= 0; --i) {
    const pb::Tally& band = scores.bands(i);
    points.push_back(
        {points.back().x + band.rows() - band.clicks(), points.back().y + band.clicks()});
  }
  const Series::Point all = points.back();
  for (Series::Point& point : points) point = {point.x / all.x, point.y / all.y};
  return points;
}

Points calibration_points(const pb::Scores& scores) {
  constexpr size_t kGroups = 10;
  pb::Tally all;
  for (const pb::Tally& band : scores.bands()) add_to(all, band);
  std::vector<pb::Tally> groups(kGroups);
  double below = 0;
  for (const pb::Tally& band : scores.bands()) {
    const double middle = (below + band.rows() / 2) / all.rows();
    add_to(groups[std::min(kGroups - 1, static_cast<size_t>(kGroups * middle))], band);
    below += band.rows();
  }
  Points points;
  for (const pb::Tally& group : groups) {
    if (group.rows() > 0)
      points.push_back({group.predictions() / group.rows(), group.clicks() / group.rows()});
  }
  return points;
}

}  // namespace

Html curves_section(const std::vector<ReportedModel>& models,
                    const std::vector<ReportedModel>& labels) {
  Chart learning{"Learning curve", "rows trained on", "loss",
                 "A line is the training loss, smoothed. Dots are the validation logloss."};
  Chart auc{"Validation AUC", "rows trained on", "AUC", "After each epoch."};
  Chart roc{"ROC curve", "false positive rate", "true positive rate", "Chance is the diagonal.",
            true};
  Chart calibration{"Calibration", "mean prediction", "click rate",
                    "Each dot is a tenth of the rows. Above the diagonal, predictions are too low.",
                    true};
  for (int i = 0; i < std::ssize(models); ++i) {
    const ReportedModel& model = models[i];
    const pb::TrainerState& trainer_state = model.manifest.trainer_state();
    Points losses;
    Points aucs;
    for (const pb::Validation& point : trainer_state.validations()) {
      losses.push_back({static_cast<double>(point.rows_trained()), point.logloss()});
      if (point.has_auc()) aucs.push_back({losses.back().x, point.auc()});
    }
    const Points training = loss_points(trainer_state);
    learning.series.push_back({model.name, i, training, true, training.size() == 1});
    learning.series.push_back({"", i, losses, false, true});
    if (aucs.size() > 1) auc.series.push_back({model.name, i, aucs, true, true});
  }
  Html of_quantities;  // Each has its own units.
  for (int i = 0; i < std::ssize(labels); ++i) {
    const auto& [name, manifest, scores, scored_on] = labels[i];
    const Series points{name, i, calibration_points(scores), true, true};
    if (scores.has_errors()) {
      Chart own{"Calibration of " + name, "mean prediction", "mean label",
                "Each dot is a tenth of the rows."};
      own.series = {points};
      of_quantities += draw(own);
      continue;
    }
    roc.series.push_back({fmt::format("{} ({:.4f})", name, scores.auc()), i, roc_points(scores)});
    calibration.series.push_back(points);
  }
  return element(R"(div class="cards charts")",
                 draw(learning) + draw(auc) + draw(roc) + draw(calibration) + of_quantities);
}

}  // namespace clickmill
