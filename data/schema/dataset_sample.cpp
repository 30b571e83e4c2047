#include "data/schema/dataset_sample.h"

#include <absl/container/inlined_vector.h>

#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"
#include "proto/signature_facts.h"

namespace clickmill {

void DatasetSample::read(std::vector<pb::Layout> files, const pb::ModelSignature& signature) {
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
    reader.read(*chunk, [&](const pb::Layout& layout, Cells cells) {
      const float label = see(cells, layout, signature);
      if (streamed && !std::isnan(label))
        order.add(layout.full_path(), reader.row_position(), label > 0);
      const int column =
          layout.feature_columns(static_cast<int>(reader.row_position() % features.size()));
      digest += hash_of(name_hash(cells[column]).value_or(0), label == 1, reader.row_position());
    });
    bytes = static_cast<double>(reader.bytes_read());
    bad_rows = reader.bad_rows().positions_size();
  }
  if (!chunk) share = 1;
  whole = !chunk || (streamed && !selected && planner.seen_all());
  only_the_start = streamed && !planner.seen_all();
}

float DatasetSample::see(Cells cells, const pb::Layout& layout,
                         const pb::ModelSignature& signature) {
  absl::InlinedVector<float, 8> labels;
  for (int t = 0; t < std::ssize(tasks); ++t) labels.push_back(label_of(cells, layout, t));
  const double row_weight = weight_of(cells, layout);
  const auto text_of = [&](int column, const auto& use) { return cells[column].with_text(use); };
  for (int f = 0; f < std::ssize(features); ++f) {
    const int column = layout.feature_columns(f);
    if (!text_of(column, [&](std::string_view text) { return features[f].fits(text); }))
      throw_wrong_kind(layout, signature.features(f), column, cells[column]);
  }
  for (int t = 0; t < std::ssize(tasks); ++t) {
    const int column = layout.label_columns(t);
    if (column >= 0) tasks[t].see(signature.tasks(t), labels[t], row_weight, cells[column], column);
    if (!signature.funnel() || t == 0 || labels[t] != 1) continue;
    conversions += 1;
    skipped_steps += labels[t - 1] == 0 ? 1 : 0;
  }
  for (int t = 0; t < std::ssize(tasks); ++t) {
    if (is_quantity(signature.tasks(t))) labels[t] = kNoLabel;
  }
  if (first_labels.size() < FeatureSample::kFirstRows) first_labels.push_back(labels[0]);
  rows += 1;
  weight += row_weight;
  for (int f = 0; f < std::ssize(features); ++f)
    text_of(layout.feature_columns(f),
            [&](std::string_view text) { features[f].see(text, labels); });
  return labels[0];
}

std::string DatasetSample::fault(const pb::ModelSignature& signature, bool selected) const {
  if (rows == 0) {
    return selected
               ? "the split leaves no rows to train on; check the split settings against the log"
               : "no rows to train on";
  }
  if (weight == 0) return "every row's weight is 0";
  for (int t = 0; t < std::ssize(tasks); ++t) {
    if (tasks[t].labelled() == 0)
      return tasks.size() == 1
                 ? "no row has a label"
                 : "no sampled row has the label " + quoted_text(signature.tasks(t).column());
  }
  constexpr double kMostSkipped = 0.05;  // Attribution is never quite exact.
  if (skipped_steps > kMostSkipped * conversions) {
    return fmt::format(
        "this model needs a funnel, in which a label is 1 only where the one before it is; that is "
        "false of {} of the {} later labels that are 1 in the sample. Check the order of --label, "
        "or choose mmoe",
        skipped_steps, conversions);
  }
  const bool both = is_quantity(signature.tasks(0)) || (tasks[0].mean() > 0 && tasks[0].mean() < 1);
  if (only_the_start && !both) {
    return "the first rows all have the same label, and only the start of this log can be "
           "sampled; if it is sorted by label, shuffle it";
  }
  if (only_the_start && order.looks_sorted()) {
    return "the rows are sorted by label, and this log can only be read in order; shuffle it";
  }
  return "";
}

}  // namespace clickmill
