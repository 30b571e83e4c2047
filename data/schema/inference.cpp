#include "data/schema/inference.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/os/piped_input.h"
#include "data/dataset/block_reader.h"
#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"
#include "data/schema/description.h"
#include "data/schema/field_sample.h"
#include "data/schema/frequencies.h"
#include "data/schema/value_groups.h"

namespace clickmill {
namespace {

struct Sample {
  std::vector<FieldSample> fields;
  double rows = 0;
  double weight = 0;
  double labelled = 0;  // This and `clicks` are sums of row weights.
  double clicks = 0;
  double bytes = 0;
  double share = 1;  // The fraction of the dataset that was sampled.
  bool whole = false;
  int64_t bad_rows = 0;
  bool only_the_start = false;
  bool zeros = false;
  bool minus_ones = false;

  void read(std::vector<pb::Layout> files, const pb::Schema& schema) {
    constexpr double kEnoughRows = 50'000;
    constexpr double kMostBytes = 64 << 20;
    const bool streamed = std::ranges::all_of(files, &pb::Layout::streamed);
    const bool selected = files[0].has_selection();
    // Small chunks are made of small blocks, which spread the sample over the dataset.
    ChunkPlanner planner(std::move(files), {.rows = 4096, .seed = 0});
    BlockReader reader;
    std::optional<pb::Chunk> chunk;
    while (rows < kEnoughRows && (bytes < kMostBytes || rows == 0) && (chunk = planner.next())) {
      share = chunk->progress_end();
      // Read in file order, so that in a small dataset the first error is the one reported.
      std::ranges::sort(*chunk->mutable_blocks(), {}, &pb::Block::begin);
      reader.read(*chunk,
                  [&](const pb::Layout& layout, Cells cells) { see(cells, layout, schema); });
      bytes = static_cast<double>(reader.bytes_read());
      bad_rows = reader.bad_rows().places_size();
    }
    if (!chunk) share = 1;
    whole = !chunk || (streamed && !selected && planner.seen_all());
    only_the_start = streamed && !planner.seen_all();
  }

  void see(Cells cells, const pb::Layout& layout, const pb::Schema& schema) {
    const float label = label_of(cells, layout);
    const double row_weight = weight_of(cells, layout);
    for (int f = 0; f < std::ssize(fields); ++f) {
      const int column = layout.field_columns(f);
      if (!fields[f].fits(cells[column]))
        throw_wrong_kind(layout, schema.fields(f), column, cells[column]);
    }
    if (label == 0) (cells[layout.label_column()].starts_with('-') ? minus_ones : zeros) = true;
    if (minus_ones && zeros) {
      throw FileError(layout.label_column(),
                      "the labels have both 0 and -1; use one for non-clicks, and leave an "
                      "unknown label empty");
    }
    rows += 1;
    weight += row_weight;
    if (!std::isnan(label)) {
      labelled += row_weight;
      clicks += row_weight * label;
    }
    for (int f = 0; f < std::ssize(fields); ++f)
      fields[f].see(cells[layout.field_columns(f)], label);
  }

  // Why the sampled rows cannot be trained on, or null if they can.
  const char* fault(bool selected) const {
    if (rows == 0) {
      return selected
                 ? "the split leaves no rows to train on; check the split settings against the log"
                 : "no rows to train on";
    }
    if (labelled == 0) return weight > 0 ? "no row has a label" : "every row's weight is 0";
    if ((clicks > 0 && clicks < labelled) || !only_the_start) return nullptr;
    return "the first rows all have the same label, and only the start of this log can be sampled; "
           "if it is sorted by label, shuffle it";
  }
};

void add_sequences(const SequenceSettings& settings, const SequenceSettings& preset,
                   pb::Schema& schema) {
  pb::Sequence& sequence = *schema.mutable_sequence();
  const std::vector<std::string>& key = settings.key.empty() ? preset.key : settings.key;
  sequence.mutable_key()->Assign(key.begin(), key.end());
  sequence.set_time(settings.time.empty() ? preset.time : settings.time);
  sequence.set_window(settings.window);
  const auto is_label = [&](const std::string& name) { return same_name(name, schema.label()); };
  if (is_label(sequence.time()) || std::ranges::any_of(key, is_label)) {
    throw bad_input("the label cannot be in sequence.key or sequence.time");
  }
  schema.add_fields()->set_kind(pb::Field::PREVIOUS_LABEL);
}

// Fills in each field from the sample, and adds the second field of each new time column.
void settle_fields(Sample& sample, const DataSettings& settings, const SchemaNeeds& needs,
                   InferredSchema& inferred) {
  google::protobuf::RepeatedPtrField<pb::Field> fields;
  fields.Swap(inferred.schema.mutable_fields());
  for (int f = 0; f < fields.size(); ++f) {
    FieldSample& seen = sample.fields[f];
    pb::Field& field = fields[f];
    if (!needs.inherited) seen.settle(field, settings, inferred.rows);
    if (field.kind() != pb::Field::HOUR_OF_DAY && seen.gives_label_away(field))
      inferred.leaks.push_back(field.name());
    const auto add = [&](uint64_t most_distinct) {
      constexpr double kFurthestGuess = 1e4;  // A pipe's length is unknown.
      if (needs.plain_numbers && field.distinct() == 0) {
        const uint64_t guess =
            seen.distinct_values(field, std::min(kFurthestGuess, 1 / sample.share));
        field.set_distinct(most_distinct > 0 ? most_distinct : std::max<uint64_t>(1, guess));
      }
      *inferred.watched.add_fields() =
          groups_of(field, inferred.schema.fields_size(), seen.common_values(field));
      *inferred.schema.add_fields() = field;
      if (needs.inspecting)
        inferred.facts.push_back(
            {seen.distinct_values(field, 1), seen.missing_share(), seen.commonest()});
    };
    if (field.kind() == pb::Field::WEEKDAY) {
      add(7);
      if (needs.inherited) continue;
      field.set_kind(pb::Field::HOUR_OF_DAY);
      field.clear_distinct();
    }
    add(field.kind() == pb::Field::HOUR_OF_DAY ? 24 : 0);
  }
}

}  // namespace

InferredSchema infer_schema(const std::vector<DataFile>& files, const DataSettings& settings,
                            const SchemaNeeds& needs) {
  const auto refuse = [&](std::string_view cause) {
    const std::string more = files.size() > 1 ? " and the other files" : "";
    throw bad_input("{}{}: {}",
                    files.empty() ? shown_name(settings.train[0]) : files[0].layout.path(), more,
                    cause);
  };
  if (files.empty()) refuse("no rows to train on");
  const Preset preset = find_preset(files[0], settings);
  const Columns columns = needs.inherited
                              ? inherit_columns(files[0], *needs.inherited, settings)
                              : declare_columns(files, settings, preset, needs.inspecting);
  InferredSchema inferred{columns.schema, preset.name, columns.left_out};
  pb::Schema& schema = inferred.schema;
  schema.set_plain_numbers(needs.plain_numbers);
  schema.set_unlabelled(needs.unlabelled || needs.inspecting);

  Sample sample;
  const bool count_all = needs.plain_numbers || needs.inspecting ||
                         settings.fill_numbers == DataSettings::Fill::kCommonest ||
                         settings.fill_categories == DataSettings::Fill::kCommonest;
  for (int f = 0; f < schema.fields_size(); ++f) {
    sample.fields.emplace_back(schema.fields(f), columns.undecided[f], count_all);
  }
  // Until a column's kind is known, its decimal commas are read as a number's.
  pb::Schema provisional = schema;
  for (int f = 0; f < schema.fields_size(); ++f) {
    if (columns.undecided[f]) provisional.mutable_fields(f)->set_kind(pb::Field::NUMBER);
  }
  sample.read(for_sampling(bind_columns(files, provisional, true)), schema);
  const char* fault = sample.fault(files[0].layout.has_selection());
  if (fault != nullptr && (sample.rows == 0 || !needs.inspecting)) refuse(fault);
  inferred.exact = sample.whole;
  inferred.form = describe_form(files[0]);
  inferred.bad_rows = sample.bad_rows;
  for (const DataFile& file : files) inferred.titles += file.titles;
  inferred.endless = std::ranges::any_of(
      files, [](const DataFile& file) { return has_piped_rest(file.layout.full_path()); });
  inferred.rows = std::round(sample.rows / sample.share);
  inferred.sampled_rows = sample.rows;
  inferred.bytes_per_row = sample.bytes / sample.rows;
  inferred.click_rate = sample.clicks / sample.labelled;

  const double mean_weight = sample.weight / sample.rows;
  // A model that continues training keeps its mean row weight, since its optimizer state was
  // accumulated at that scale.
  const bool scaled = needs.inherited && !needs.inherited->weight().empty();
  if (!schema.weight().empty())
    schema.set_mean_weight(scaled ? needs.inherited->mean_weight() : mean_weight);
  schema.set_click_rate((sample.clicks + mean_weight / 2) / (sample.labelled + mean_weight));
  settle_fields(sample, settings, needs, inferred);
  if (!needs.inherited && !needs.inspecting)
    count_frequencies(bind_columns(files, schema, true), schema);
  if (settings.keep_negatives < 1) {
    if (needs.sequences)
      throw bad_input(
          "data.keep_negatives would cut rows out of the sequences that this model reads");
    schema.set_kept_negatives(settings.keep_negatives);
  }
  if (needs.sequences) add_sequences(*needs.sequences, preset.sequence, schema);
  // These two are settled only now.
  for (int f = 0; f < schema.fields_size(); ++f) {
    const pb::Field& field = schema.fields(f);
    if (field.kind() == pb::Field::FREQUENCY)
      *inferred.watched.mutable_fields(f) = groups_of(field, f);
    if (field.kind() == pb::Field::PREVIOUS_LABEL)
      *inferred.watched.add_fields() = groups_of(field, f);
  }
  if (needs.resumed) schema = *needs.inherited;
  return inferred;
}

}  // namespace clickmill
