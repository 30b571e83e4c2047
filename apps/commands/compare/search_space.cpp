#include "apps/commands/compare/search_space.h"

#include <fmt/format.h>

#include "base/random.h"
#include "models/catalog.h"

namespace clickmill {

Candidate draw_candidate(const JobSettings& base, int trial) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> space = {
      {"model.name",
       {"gated-wide-deep", "gated-wide-deep", "finalnet", "finalmlp", "deepfm", "dcnv2"}},
      {"model.dim", {"8", "16", "32", "64"}},
      {"model.width", {"64", "128", "256"}},
      {"model.depth", {"1", "2", "3"}},
      {"model.dropout", {"0", "0.1", "0.2", "0.4"}},
      {"table.weight_decay", {"0.2", "0.4", "0.6"}},
      {"table.key_dropout", {"1", "3"}},
      {"tower.rate", {"0.0005", "0.001", "0.002"}},
      {"data.find_crosses", {"true", "true", "false"}}};
  Candidate candidate{{}, base};
  JobSettings& settings = candidate.settings;
  if (settings.model.name.empty()) settings.model.name = kRecommendedModel;
  settings.data.find_crosses = settings.data.find_crosses.value_or(true);
  Random random(hash_of(base.train.seed, trial));
  for (const auto& [key, values] : space) {
    const std::string& value = values[random.below(values.size())];
    if (trial == 0 || base.given.contains(key)) continue;
    settings.all().set(key, {value});
    if (key != "model.name") candidate.assignments.push_back(fmt::format("{}={}", key, value));
  }
  return candidate;
}

}  // namespace clickmill
