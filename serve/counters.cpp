#include "serve/counters.h"

#include <fmt/format.h>

#include "base/text/json.h"
#include "base/text/text.h"

namespace clickmill {

void Counters::count_request(int status, Seconds taken) {
  const std::lock_guard lock(mutex_);
  ++by_status_[status];
  ++requests_;
  seconds_ += taken.count();
  for (size_t i = 0; i < kBounds.size(); ++i) within_[i] += taken.count() <= kBounds[i] ? 1 : 0;
}

std::string Counters::text(const std::vector<ColumnShares>& columns) const {
  std::string text;
  std::string name;
  const auto family = [&](const char* own, const char* type, const char* help) {
    name = std::string("clickmill_") + own;
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  };
  const auto sample = [&](const std::string& suffix, auto value) {
    text += fmt::format("{}{} {}\n", name, suffix, value);
  };
  const auto counter = [&](const char* own, const char* help, uint64_t value) {
    family(own, "counter", help);
    sample("", value);
  };
  counter("rows_total", "Rows that were scored.", rows);
  counter("batches_total", "Batches that they were scored in.", batches);
  counter("model_swaps_total", "New models that were taken into use.", swaps);
  counter("model_swap_failures_total", "Attempts to open a new model that failed.", failed_swaps);
  const auto shares = [&](const char* own, const char* help, double ColumnShares::Shares::*share) {
    family(own, "gauge", help);
    for (const auto& [column, scored, training] : columns) {
      // Once it is printable, a name's escapes in JSON are those that Prometheus takes.
      const std::string label = json_text(printable(column));
      sample(fmt::format(R"({{column={},rows="served"}})", label), scored.*share);
      if (training)
        sample(fmt::format(R"({{column={},rows="training"}})", label), *training.*share);
    }
  };
  shares("column_unseen_share", "Recent rows whose value the model has not learned.",
         &ColumnShares::Shares::unseen);
  shares("column_missing_share", "Recent rows that lack the column.",
         &ColumnShares::Shares::missing);

  const std::lock_guard lock(mutex_);
  family("requests_total", "counter", "Requests to /predict, by the status of their answers.");
  for (const auto& [status, count] : by_status_)
    sample(fmt::format(R"({{code="{}"}})", status), count);
  family("request_seconds", "histogram", "From a request's first byte to its answer.");
  for (size_t i = 0; i < kBounds.size(); ++i)
    sample(fmt::format(R"(_bucket{{le="{}"}})", kBounds[i]), within_[i]);
  sample(R"(_bucket{le="+Inf"})", requests_);
  sample("_sum", seconds_);
  sample("_count", requests_);
  return text;
}

}  // namespace clickmill
