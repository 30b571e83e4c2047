#include "data/split/time_split.h"

#include <algorithm>

#include "base/random.h"
#include "data/cells/timestamp.h"
#include "data/dataset/block_reader.h"
#include "data/dataset/chunk_planner.h"
#include "data/kinds/kinds.h"

namespace clickmill {

namespace {

struct Time {
  Timestamp value;
  std::string text;
};

// A reservoir of one column's times: every row is as likely to end up in it.
struct TimeSample {
  int feature;
  std::vector<Time> times;
  bool complete = true;

  void add(Cell cell, uint64_t row, Random& random) {
    constexpr size_t kMost = 10'000;
    const std::optional<Timestamp> time = parse_timestamp(cell);
    complete = complete && time;
    if (!complete) return;
    if (times.size() < kMost) {
      times.push_back({*time, cell.to_string()});
    } else if (const uint64_t at = random.below(row + 1); at < kMost) {
      times[at] = {*time, cell.to_string()};
    }
  }

  // The times must be sorted.
  const Time& tenth(size_t number) const { return times[times.size() * number / 10]; }
  // Rows with the same time all go to validation, which must not take most of the log. And dates
  // that span decades are those of births, not of the log's events.
  bool can_split() const {
    constexpr double kTenYears = 10 * 365.25 * kSecondsInADay;
    return complete && !times.empty() && tenth(5).value < tenth(9).value &&
           (!tenth(0).value.is_date || tenth(9).value.value - tenth(1).value.value < kTenYears);
  }
};

}  // namespace

std::optional<SplitSettings> split_by_time(const std::vector<DataFile>& files,
                                           const pb::ModelSignature& signature) {
  std::vector<TimeSample> samples;
  for (int f = 0; f < signature.features_size(); ++f) {
    if (&kind_of(signature.features(f)) == &kWeekdayKind) samples.push_back({f});
  }
  if (samples.empty()) return std::nullopt;
  Random random(1);
  BlockReader reader;
  scan_dataset(
      bind_columns(files, signature, true), reader, [&](const pb::Layout& layout, Cells cells) {
        for (TimeSample& sample : samples)
          sample.add(cells[layout.feature_columns(sample.feature)], reader.rows_read(), random);
      });
  const TimeSample* latest = nullptr;
  for (TimeSample& sample : samples) {
    std::ranges::sort(sample.times, [](const Time& a, const Time& b) { return a.value < b.value; });
    if (sample.can_split() && (latest == nullptr || latest->tenth(1).value < sample.tenth(1).value))
      latest = &sample;
  }
  if (latest == nullptr) return std::nullopt;
  return SplitSettings{.column = signature.features(latest->feature).name(),
                       .valid_from = latest->tenth(9).text};
}

}  // namespace clickmill
