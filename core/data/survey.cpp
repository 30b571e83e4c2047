#include "core/data/survey.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "core/data/block_reader.h"
#include "core/data/chunk_planner.h"
#include "core/data/rows.h"

namespace clickmill {
namespace {

constexpr int64_t kSampleRows = 50'000;

int label_column(const LogFile& file, const DataSettings& settings) {
  if (!settings.label.empty()) return file.require(settings.label, "was given as the label");
  std::vector<int> found;
  for (const char* name : {"label", "click", "clicked"}) {
    if (const auto column = file.find(name)) found.push_back(*column);
  }
  if (found.size() == 1) return found[0];
  throw bad_input("{}:{}:1: say with --label which column is the label; the columns are {}",
                  file.layout.path(), file.header_line,
                  quoted_text(fmt::to_string(fmt::join(file.columns, ", "))));
}

// What the sample shows of one field.
struct Observed {
  bool inferred;  // Whether its kind is still to be settled.
  bool numeric;
  bool fractional = false;
  std::vector<double> values;

  // False if the cell is text.
  bool see(std::string_view cell) {
    if (!numeric || is_missing(cell)) return true;
    const std::optional<double> value = parse_number(cell);
    numeric = value.has_value();
    if (!value) return false;
    fractional = fractional || *value != std::floor(*value);
    values.push_back(*value);
    return true;
  }
};

// The fields, with the kinds that the settings or Criteo's layout give them.
std::vector<Observed> declare_fields(const LogFile& file, const DataSettings& settings,
                                     Survey& survey) {
  const int label = label_column(file, settings);
  survey.schema.set_label(file.columns[label]);
  std::map<int, std::string> setting_of = {{label, "data.label"}};
  std::map<int, std::string> separators;
  const auto claim = [&](const std::string& name, const std::string& setting) {
    const int column = file.require(name, setting + " names");
    const auto [claimed, is_new] = setting_of.try_emplace(column, setting);
    if (claimed->second != setting) {
      throw bad_input("{} is in both {} and {}", quoted_text(name), claimed->second, setting);
    }
    return column;
  };
  for (const auto& name : settings.ignore) claim(name, "data.ignore");
  for (const auto& name : settings.categories) claim(name, "data.categories");
  for (const auto& name : settings.numbers) claim(name, "data.numbers");
  for (const auto& [name, separator] : settings.lists) {
    if (separator.empty()) throw bad_input("data.lists gives {} no separator", quoted_text(name));
    separators[claim(name, "data.lists")] = separator;
  }

  std::vector<Observed> observed;
  for (int column = 0; column < std::ssize(file.columns); ++column) {
    if (column == label) continue;
    const std::string& name = file.columns[column];
    const std::string& setting = setting_of[column];
    if (setting == "data.ignore" || name.empty()) {
      survey.left_out.push_back(name.empty() ? fmt::format("column {} (no name)", column + 1)
                                             : name);
      continue;
    }
    pb::Field& field = *survey.schema.add_fields();
    field.set_name(name);
    if (setting == "data.numbers" || (setting.empty() && is_criteo_count(file, column))) {
      field.set_kind(pb::Field::NUMBER);
    } else if (setting == "data.lists") {
      field.set_kind(pb::Field::LIST);
      field.set_list_separator(separators[column]);
    }
    const bool inferred = setting.empty() && field.kind() == pb::Field::CATEGORY;
    observed.push_back({inferred, inferred || field.kind() == pb::Field::NUMBER});
  }
  if (observed.empty()) throw bad_input("{}: no column is left to learn from", file.layout.path());
  return observed;
}

// A column that only later files have would be dropped without a word.
void refuse_extra_columns(const std::vector<LogFile>& files, const DataSettings& settings) {
  for (const LogFile& file : files) {
    for (size_t i = 0; i < file.columns.size(); ++i) {
      const std::string& name = file.columns[i];
      const auto is_it = [&](const std::string& ignored) { return same_name(ignored, name); };
      if (name.empty() || files[0].find(name) || std::ranges::any_of(settings.ignore, is_it))
        continue;
      throw bad_input("{}:{}:{}: column {} is not in {}; training files must have the same columns",
                      file.layout.path(), file.header_line, i + 1, quoted_text(name),
                      files[0].layout.path());
    }
  }
}

}  // namespace

std::vector<double> bucket_edges(std::vector<double> values, int buckets) {
  std::ranges::sort(values);
  std::vector<double> edges;
  auto start = values.begin();  // Of the bucket being filled.
  for (auto at = values.begin(); at != values.end() && buckets > 1;) {
    const auto next = std::upper_bound(at, values.end(), *at);
    // A bucket ends where that leaves it nearest its fair share, so a common value stands alone.
    const double fair = static_cast<double>(values.end() - start) / buckets;
    if (at != start && static_cast<double>((at - start) + (next - start)) / 2 > fair) {
      edges.push_back(*(at - 1) / 2 + *at / 2);
      start = at;
      --buckets;
    }
    at = next;
  }
  return edges;
}

Survey survey_log(const std::vector<LogFile>& files, const DataSettings& settings) {
  if (files.empty()) throw bad_input("{}: no rows to train on", fmt::join(settings.train, ", "));
  Survey survey;
  std::vector<Observed> observed = declare_fields(files[0], settings, survey);
  refuse_extra_columns(files, settings);

  // Small chunks are made of small blocks, which spread the sample over the log.
  ChunkPlanner planner(bind_columns(files, survey.schema, true), {.rows = 4096, .seed = 0});
  double rows = 0;
  double clicks = 0;
  double bytes = 0;
  double share = 0;
  std::string buffer;
  std::optional<pb::Chunk> chunk;
  while (rows < kSampleRows && bytes < (64 << 20) && (chunk = planner.next())) {
    share = chunk->progress_end();
    // In file order, so that in a small log the first fault is the one reported.
    std::ranges::sort(*chunk->mutable_blocks(), {}, &pb::Block::first_line);
    for (const pb::Block& block : chunk->blocks()) {
      const pb::Layout& layout = chunk->layouts(static_cast<int>(block.layout()));
      const BlockReader reader(layout, block, buffer);
      bytes += static_cast<double>(reader.text().size());
      reader.for_each_row([&](std::span<const std::string_view> cells) {
        rows += 1;
        clicks += label_of(cells, layout);
        for (int f = 0; f < std::ssize(observed); ++f) {
          const size_t column = layout.field_columns(f);
          if (observed[f].see(cells[column]) || observed[f].inferred) continue;
          throw_not_a_number(survey.schema.fields(f), column, cells[column]);
        }
      });
    }
  }
  if (rows == 0) throw bad_input("{}: no rows to train on", fmt::join(settings.train, ", "));
  const bool streamed =
      std::ranges::all_of(files, [](auto& file) { return file.layout.streamed(); });
  if ((clicks == 0 || clicks == rows) && streamed && !planner.seen_all()) {
    throw bad_input(
        "{}: the first rows all have the same label. A compressed log is read in order, so if it "
        "is "
        "sorted by label, shuffle it or decompress it",
        files[0].layout.path());
  }

  for (int f = 0; f < std::ssize(observed); ++f) {
    // A whole number may be an id, so only a fraction shows that a column is a quantity.
    if (!observed[f].numeric || (observed[f].inferred && !observed[f].fractional)) continue;
    pb::Field& field = *survey.schema.mutable_fields(f);
    field.set_kind(pb::Field::NUMBER);
    const std::vector<double> edges = bucket_edges(std::move(observed[f].values), settings.buckets);
    field.mutable_edges()->Assign(edges.begin(), edges.end());
  }
  survey.schema.set_click_rate((clicks + 0.5) / (rows + 1));
  survey.exact = !chunk || (streamed && planner.seen_all());
  survey.rows = chunk ? std::round(rows / share) : rows;
  survey.bytes_per_row = bytes / rows;
  return survey;
}

}  // namespace clickmill
