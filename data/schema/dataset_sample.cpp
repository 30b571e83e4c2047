#include "data/schema/dataset_sample.h"

#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"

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
      see(cells, layout, signature);
      const float label = tasks[0].label;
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

void DatasetSample::see(Cells cells, const pb::Layout& layout,
                        const pb::ModelSignature& signature) {
  for (int t = 0; t < std::ssize(tasks); ++t) tasks[t].label = label_of(cells, layout, t);
  const float label = tasks[0].label;
  const double row_weight = weight_of(cells, layout);
  const auto text_of = [&](int column, const auto& use) { return cells[column].with_text(use); };
  for (int f = 0; f < std::ssize(features); ++f) {
    const int column = layout.feature_columns(f);
    if (!text_of(column, [&](std::string_view text) { return features[f].fits(text); }))
      throw_wrong_kind(layout, signature.features(f), column, cells[column]);
  }
  if (label == 0)
    (std::signbit(cells[layout.label_columns(0)].number().value_or(0)) ? minus_ones : zeros) = true;
  if (minus_ones && zeros) {
    throw FileError(layout.label_columns(0),
                    "the labels have both 0 and -1; use one for non-clicks, and leave an "
                    "unknown label empty");
  }
  rows += 1;
  weight += row_weight;
  for (Labels& task : tasks) {
    if (std::isnan(task.label)) continue;
    task.labelled += row_weight;
    task.clicks += row_weight * task.label;
  }
  for (int f = 0; f < std::ssize(features); ++f)
    text_of(layout.feature_columns(f),
            [&](std::string_view text) { features[f].see(text, label); });
}

const char* DatasetSample::fault(bool selected) const {
  if (rows == 0) {
    return selected
               ? "the split leaves no rows to train on; check the split settings against the log"
               : "no rows to train on";
  }
  const auto [labelled, clicks, last] = tasks[0];
  if (labelled == 0) return weight > 0 ? "no row has a label" : "every row's weight is 0";
  const bool both = clicks > 0 && clicks < labelled;
  if (only_the_start && !both) {
    return "the first rows all have the same label, and only the start of this log can be "
           "sampled; if it is sorted by label, shuffle it";
  }
  if (only_the_start && order.looks_sorted()) {
    return "the rows are sorted by label, and this log can only be read in order; shuffle it";
  }
  return nullptr;
}

}  // namespace clickmill
