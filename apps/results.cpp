#include "apps/results.h"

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

}  // namespace clickmill
