// libFuzzer's targets, one for each of our parsers; scripts/fuzz runs them. Refusing input is fine.
// Crashing on it is not, and nor is reading it in two ways.

#include <cstdlib>
#include <fstream>
#include <map>

#include <glog/logging.h>

#include "data/cells/timestamp.h"
#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"
#include "data/schema/feature_sample.h"
#include "data/schema/inference.h"
#include "proto/signature_facts.h"
#include "ps/table_settings.h"

namespace clickmill {
namespace {

Path as_file(std::string_view bytes) {
  static const TempDir folder;
  std::ofstream(folder / "input", std::ios::binary) << bytes;
  return folder / "input";
}

void fuzz_records(uint8_t choice, std::string_view text) {
  const Dialect dialect{"\t,; "[choice % 4], choice / 4 % 2 == 0};
  std::string line;
  for (RecordReader reader(text, dialect); reader.next();) {
    write_record(reader.cells(), '\t', line);
    CHECK_EQ(record_length(line, {'\t', true}), line.size());
    RecordReader again(line, {'\t', true});
    CHECK(again.next() && std::ranges::equal(again.cells(), reader.cells()));
  }
}

void fuzz_cells(uint8_t choice, std::string_view cell) {
  if (const auto hour = hour_of_time(cell)) CHECK(hour->weekday < 7 && hour->of_day < 24);
  if (const auto number = with_decimal_point(cell)) CHECK(parse_number(*number));
  if (const auto label = parse_label(cell)) CHECK(*label == 0 || *label == 1);
  parse_hour(cell);
  pb::Feature feature = with_kind(kCategoryKind);
  FeatureSample sample(feature, true, true);
  sample.see(cell, std::array{0.0F});
  sample.complete(feature, {}, 1);
  feature.set_several_separators(choice % 2 == 0);
  if (choice / 2 % 2 == 0) feature.set_list_separator(";:");
  std::vector<Key> keys;
  std::vector<Cell> items;
  for (const Kind* kind : kKinds)
    encoder_of(with_kind(*kind, feature))
        ->encode(choice / 4 % 2 == 0 ? split_items(cell, items) : cell, {keys});

  feature = with_kind(kNumberKind);
  feature.add_edges(10);
  static const pb::Feature numbers = feature;
  static const std::unique_ptr<Encoder> encoder = encoder_of(numbers);
  if (const auto number = parse_number(cell))
    CHECK(encoder->encode(cell, {keys}) == encoder->encode(*number < 10 ? "0" : "10", {keys}));

  DataFile file;
  file.layout.set_path(fmt::format("/{}/part", cell));
  file.set_columns({});
  CHECK_EQ(file.columns().size(), static_cast<size_t>(file.layout.folder_cells_size()));
}

// A whole file: its compression, its header, schema inference, and its rows in order and by ranges.
void fuzz_files(uint8_t choice, std::string_view bytes) {
  const DataSettings settings{.train = {as_file(bytes)}, .max_bad_rows = choice % 2 * 1000};
  const std::vector<DataFile> files = open_data_files(settings.train, settings);
  const pb::ModelSignature signature =
      infer_schema(files, settings, {.inspecting = true}).signature;
  std::vector<pb::Layout> layouts = bind_columns(files, signature, false);
  const auto first_keys = [&] {
    ChunkPlanner planner(layouts, {.rows = 1, .bytes_per_row = 16.0 + choice});
    RowParser parser(signature);
    std::vector<Key> keys;
    Rows rows;
    while (const std::optional<pb::Chunk> chunk = planner.next()) {
      keys.insert(keys.end(), parser.parse(*chunk, rows).positions_size(), 0);
      for (size_t row = 0; row < rows.size(); ++row) {
        const Key cell = rows.keys[row * signature.features_size()];
        keys.push_back(is_list(signature.features(0)) ? rows.list(cell)[0] : cell);
      }
    }
    std::ranges::sort(keys);
    return keys;
  };
  const std::vector<Key> in_order = first_keys();
  layouts[0].set_streamed(!files[0].compression.empty());
  CHECK(first_keys() == in_order);
}

void fuzz_settings(uint8_t choice, std::string_view text) {
  DataSettings data;
  TableSettings table;
  Settings settings;
  data.declare(settings);
  table.declare(settings);
  choice % 2 == 0 ? settings.set_from_argument(text) : settings.load_toml(as_file(text));
  const SettingValues values = settings.values();
  settings.to_toml();
  settings.load(values);
  CHECK(settings.values() == values);
}

}  // namespace
}  // namespace clickmill

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  using namespace clickmill;
  using Target = void (*)(uint8_t, std::string_view);
  static const Target target = std::map<std::string, Target>{
      {"records", fuzz_records},
      {"cells", fuzz_cells},
      {"files", fuzz_files},
      {"settings", fuzz_settings}}.at(std::getenv("CLICKMILL_FUZZ"));
  try {
    if (size > 0) target(bytes[0], {bytes + 1, size - 1});
  } catch (const CellError&) {
    CHECK(target == fuzz_records) << "an error lacks its file and line";
  } catch (const Error& error) {
    CHECK_EQ(error.exit_code(), kExitBadInput) << error.what();
  }
  return 0;
}
