#include <algorithm>
#include <functional>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text/text.h"
#include "data/kinds/kinds.h"
#include "data/schema/description.h"
#include "metrics/column_shares.h"
#include "metrics/metrics.h"
#include "metrics/tallies.h"
#include "report/sections.h"

namespace clickmill {
namespace {

constexpr size_t kMostFieldsShown = 200;

std::string percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share,
                     share > 0 && share < 0.01 ? 2
                     : share < 0.9995          ? 1
                                               : 0);
}

std::string title_of(const pb::Feature& feature) {
  return fmt::format(fmt::runtime(kind_of(feature).title), feature.name());
}

Html importance_part(const pb::Scores& scores) {
  const auto& all = scores.importance();
  if (all.empty()) return {};
  const size_t shown = std::min<size_t>(all.size(), kMostFieldsShown);
  constexpr size_t kCards = 3;
  const size_t each = std::max<size_t>(6, (shown + kCards - 1) / kCards);
  Html tables;
  std::vector<Bar> bars;
  for (int i = 0; std::cmp_less(i, shown); ++i) {
    bars.push_back({all[i].column(),
                    {std::max(0.0, all[i].loss()) / std::max(1e-9, all[0].loss())},
                    std::nullopt,
                    {fmt::format("{:.4f}", all[i].loss()), fmt::format("{:.4f}", all[i].error())}});
    if (bars.size() == each || std::cmp_equal(i + 1, shown))
      tables += card("", bar_table({"logloss", "±"}, std::exchange(bars, {})));
  }
  return element("h2", "Column importance") +
         element("p", fmt::format("What shuffling each column among {} adds to the logloss, with "
                                  "its standard error. Columns that say the same can stand in for "
                                  "each other, and each then looks small.",
                                  count_of(scores.importance_rows(), "row"))) +
         cards(tables);
}

Html shares_part(const ReportedModel& model) {
  std::vector<ColumnShares> columns =
      column_shares(model.scores.columns(), model.manifest.training_columns());
  if (columns.empty()) return {};
  std::stable_partition(columns.begin(), columns.end(), std::mem_fn(&ColumnShares::changed));
  columns.resize(std::min(columns.size(), kMostFieldsShown));
  return element("h2", "Unseen and missing values") +
         element("p",
                 "A value is unseen if training met it too seldom to learn anything of it. Columns "
                 "that differ from training come first.") +
         card("", html_table(shares_table(columns)));
}

Html cautions_part(const pb::Manifest& manifest) {
  Html lines;
  for (const std::string& line : describe_cautions(manifest)) lines += element("p", line + ".");
  return lines.markup.empty() ? lines : element("h2", "Cautions") + lines;
}

std::vector<Bar> value_bars(pb::FeatureProfile feature, double rows, bool quantity) {
  // The rate of a handful of rows is noise, and would set the scale.
  constexpr double kLeastShare = 0.003;
  auto& groups = *feature.mutable_groups();
  for (pb::ValueGroup& group : groups) {
    if (group.tally().rows() >= kLeastShare * rows) continue;
    const pb::Tally few = std::exchange(*group.mutable_tally(), {});
    if (&group != &*groups.rbegin()) add_to(*groups.rbegin()->mutable_tally(), few);
  }
  double highest = 1e-9;
  for (const pb::ValueGroup& group : feature.groups()) {
    const pb::Tally& own = group.tally();
    if (own.rows() > 0)
      highest = std::max(highest, std::max(own.clicks(), own.predictions()) / own.rows());
  }
  const auto figure = [&](double mean) {
    return quantity ? fmt::format("{:.3g}", mean) : percent(mean);
  };
  std::vector<Bar> bars;
  for (const pb::ValueGroup& group : feature.groups()) {
    const pb::Tally& own = group.tally();
    if (own.rows() == 0) continue;
    const double rate = own.clicks() / own.rows();
    const double predicted = own.predictions() / own.rows();
    bars.push_back({group.name(),
                    {std::max(0.0, rate) / highest},
                    std::max(0.0, predicted) / highest,
                    {figure(rate), figure(predicted), percent(std::min(1.0, own.rows() / rows))}});
  }
  return bars;
}

// A model of format 2 holds the commonest values of every column, however many it has.
bool may_name_people(const pb::Feature& feature, const pb::FeatureProfile& profile, double rows) {
  const auto is_address = [](const pb::ValueGroup& group) {
    return group.name().find('@') != std::string::npos;
  };
  return !feature.has_form() && &kind_of(feature) == &kCategoryKind &&
         (profile.groups().rbegin()->tally().rows() > rows / 2 ||
          std::ranges::any_of(profile.groups(), is_address));
}

Html values_part(const pb::ModelSignature& signature, const pb::Scores& scores) {
  const pb::Profile& profile = scores.profile();
  if (profile.rows() == 0) return {};
  const bool plain_clicks = scores.label().empty() && !scores.has_errors();
  const std::string mean =
      plain_clicks ? "click rate" : "mean " + (scores.label().empty() ? "label" : scores.label());
  Html tables;
  size_t shown = 0;
  std::vector<std::string> plain;
  for (int f = 0; f < profile.features_size(); ++f) {
    const std::vector<Bar> bars =
        value_bars(profile.features(f), profile.rows(), scores.has_errors());
    if (bars.size() < 2 ||
        may_name_people(signature.features(f), profile.features(f), profile.rows())) {
      plain.push_back(title_of(signature.features(f)));
    } else if (++shown <= kMostFieldsShown) {
      tables += card(title_of(signature.features(f)),
                     bar_table({plain_clicks ? "clicks" : "label", "model", "rows"}, bars));
    }
  }
  Html part = element("h2", absl::AsciiStrToUpper(mean.substr(0, 1)) + mean.substr(1) +
                                " and prediction by value") +
              element("p", "For each field's ranges or commonest values, the bar is the " + mean +
                               " and the mark is the model's mean prediction.") +
              cards(tables);
  if (!plain.empty())
    part += element("p", fmt::format("No values to tell apart: {}.", fmt::join(plain, ", ")));
  if (shown > kMostFieldsShown)
    part += element("p", "Not shown: " + count_of(shown - kMostFieldsShown, "more field") + ".");
  return part;
}

Html times_part(const pb::TrainerState& trainer_state) {
  std::vector<Bar> bars;
  for (const pb::Times& times : trainer_state.times()) {
    const double all = times.computing() + times.reading() + times.waiting();
    if (all == 0) continue;
    const std::vector<double> parts = {times.computing() / all, times.reading() / all,
                                       times.waiting() / all};
    bars.push_back({fmt::format("{}, {}", times.worker(), duration_text(all)),
                    parts,
                    std::nullopt,
                    {percent(parts[0]), percent(parts[1]), percent(parts[2])}});
  }
  if (bars.empty()) return {};
  return element("h2", "Where the workers' time went") +
         card("", bar_table({"tower", "reader", "servers"}, bars) +
                      legend({{"computing the tower", 0},
                              {"waiting for the reader", 1},
                              {"waiting for servers", 2}}));
}

Html settings_part(const pb::Manifest& manifest) {
  Html lines;
  for (const pb::Setting& setting : manifest.settings()) {
    const std::string value = fmt::to_string(fmt::join(setting.items(), ", "));
    if (!value.empty())
      lines += element("div", element("span", setting.key() + " ") + html_text(value));
  }
  return element("h2", "Settings") + card("", element(R"(div class="settings")", lines));
}

}  // namespace

Html model_section(const ReportedModel& model) {
  const pb::ModelSignature& signature = model.manifest.signature();
  Html values;
  for (const pb::Scores* label : scores_by_label(model.scores))
    values += values_part(signature, *label);
  return cautions_part(model.manifest) + importance_part(model.scores) + shares_part(model) +
         values + times_part(model.manifest.trainer_state()) + settings_part(model.manifest);
}

}  // namespace clickmill
