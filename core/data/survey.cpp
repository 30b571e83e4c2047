#include "core/data/survey.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/data/block_reader.h"
#include "core/data/chunk_planner.h"
#include "core/data/columns.h"
#include "core/data/field_sample.h"
#include "core/data/frequencies.h"
#include "core/data/rows.h"

namespace clickmill {
namespace {

struct Sample {
  std::vector<FieldSample> fields;
  double rows = 0;
  double labelled = 0;
  double clicks = 0;
  double bytes = 0;
  double share = 1;  // Of the log.
  bool whole = false;
  bool only_the_start = false;
  bool zeros = false;
  bool minus_ones = false;

  void read(std::vector<pb::Layout> files, const pb::Schema& schema) {
    constexpr double kEnoughRows = 50'000;
    constexpr double kMostBytes = 64 << 20;
    const bool streamed = std::ranges::all_of(files, &pb::Layout::streamed);
    const bool selected = files[0].has_selection();
    // Small chunks are made of small blocks, which spread the sample over the log.
    ChunkPlanner planner(std::move(files), {.rows = 4096, .seed = 0});
    BlockBuffer buffer;
    std::optional<pb::Chunk> chunk;
    while (rows < kEnoughRows && (bytes < kMostBytes || rows == 0) && (chunk = planner.next())) {
      share = chunk->progress_end();
      // In file order, so that in a small log the first fault is the one reported.
      std::ranges::sort(*chunk->mutable_blocks(), {}, &pb::Block::begin);
      for (const pb::Block& block : chunk->blocks()) {
        const pb::Layout& layout = chunk->layouts(static_cast<int>(block.layout()));
        BlockReader reader(layout, block, buffer);
        bytes += static_cast<double>(reader.text().size());
        reader.for_each_row([&](auto cells) { see(cells, layout, schema); });
      }
    }
    if (!chunk) share = 1;
    whole = !chunk || (streamed && !selected && planner.seen_all());
    only_the_start = streamed && !planner.seen_all();
  }

  void see(std::span<const std::string_view> cells, const pb::Layout& layout,
           const pb::Schema& schema) {
    rows += 1;
    if (const float label = label_of(cells, layout); !std::isnan(label)) {
      labelled += 1;
      clicks += label;
      if (label == 0) (cells[layout.label_column()].starts_with('-') ? minus_ones : zeros) = true;
      if (minus_ones && zeros) {
        throw CellError(layout.label_column(),
                        "the labels have both 0 and -1; use one for non-clicks, and leave an "
                        "unknown label empty");
      }
    }
    for (int f = 0; f < std::ssize(fields); ++f) {
      const int column = layout.field_columns(f);
      if (!fields[f].see(cells[column])) throw_wrong_kind(schema.fields(f), column, cells[column]);
    }
  }
};

Columns inherit_columns(const pb::Schema& source, const std::string& label) {
  Columns columns;
  columns.schema.set_label(label.empty() ? source.label() : label);
  for (const pb::Field& field : source.fields()) {
    if (same_name(field.name(), columns.schema.label())) {
      throw bad_input("the label, {}, is an input of the model that --init-from names",
                      quoted_text(label));
    }
    if (field.kind() != pb::Field::PREVIOUS_LABEL) *columns.schema.add_fields() = field;
  }
  columns.undecided.resize(columns.schema.fields_size());
  return columns;
}

void add_sequences(const SequenceSettings& settings, pb::Schema& schema) {
  pb::Sequence& sequence = *schema.mutable_sequence();
  sequence.mutable_key()->Assign(settings.key.begin(), settings.key.end());
  sequence.set_time(settings.time);
  sequence.set_window(settings.window);
  const auto is_label = [&](const std::string& name) { return same_name(name, schema.label()); };
  if (is_label(settings.time) || std::ranges::any_of(settings.key, is_label)) {
    throw bad_input("the label cannot be in sequence.key or sequence.time");
  }
  schema.add_fields()->set_kind(pb::Field::PREVIOUS_LABEL);
}

}  // namespace

Survey survey_log(const std::vector<LogFile>& files, const DataSettings& settings,
                  const SchemaNeeds& needs) {
  const auto refuse = [&](std::string_view cause) {
    throw bad_input("{}: {}", fmt::join(settings.train, ", "), cause);
  };
  if (files.empty()) refuse("no rows to train on");
  const Columns columns = needs.inherited ? inherit_columns(*needs.inherited, settings.label)
                                          : declare_columns(files, settings);
  Survey survey{columns.schema, columns.left_out};
  pb::Schema& schema = survey.schema;
  schema.set_plain_numbers(needs.plain_numbers);
  schema.set_unlabelled(needs.unlabelled);

  Sample sample;
  const bool count_values = needs.plain_numbers ||
                            settings.fill_numbers == DataSettings::Fill::kCommonest ||
                            settings.fill_categories == DataSettings::Fill::kCommonest;
  for (int f = 0; f < schema.fields_size(); ++f) {
    sample.fields.emplace_back(schema.fields(f), columns.undecided[f], count_values);
  }
  const std::vector<pb::Layout> layouts = bind_columns(files, schema, true);
  sample.read(layouts, schema);
  if (sample.rows == 0) {
    refuse(layouts[0].has_selection()
               ? "the split leaves no rows to train on; check the split settings against the log"
               : "no rows to train on");
  }
  if (sample.labelled == 0) refuse("no row has a label");
  if ((sample.clicks == 0 || sample.clicks == sample.labelled) && sample.only_the_start) {
    refuse(
        "the first rows all have the same label. A compressed log is read in order, so if it is "
        "sorted by label, shuffle it or decompress it");
  }

  for (int f = 0; f < schema.fields_size(); ++f) {
    pb::Field& field = *schema.mutable_fields(f);
    if (!needs.inherited) sample.fields[f].settle(field, settings, sample.rows / sample.share);
    if (needs.plain_numbers && field.distinct() == 0) {
      field.set_distinct(sample.fields[f].distinct_values(field.kind(), 1 / sample.share));
    }
  }
  if (!needs.inherited) count_frequencies(layouts, schema);
  if (needs.sequences) add_sequences(*needs.sequences, schema);
  schema.set_click_rate((sample.clicks + 0.5) / (sample.labelled + 1));
  survey.click_rate = sample.clicks / sample.labelled;
  survey.exact = sample.whole;
  survey.rows = std::round(sample.rows / sample.share);
  survey.bytes_per_row = sample.bytes / sample.rows;
  return survey;
}

}  // namespace clickmill
