#include "scheduler/train/warm_start.h"

#include <set>

#include "base/error.h"
#include "base/text/text.h"
#include "data/dataset/column_names.h"
#include "data/encode/row_hashes.h"
#include "data/schema/crosses.h"
#include "data/schema/inference.h"
#include "data/split/row_sets.h"
#include "proto/setting_values.h"
#include "proto/signature_facts.h"
#include "scheduler/dispatch/dataset.h"

namespace clickmill {

std::vector<int> source_fields(const pb::ModelSignature& source, const pb::ModelSignature& own) {
  const auto fields_of = [](const pb::ModelSignature& signature) {
    std::vector<std::pair<std::string, std::optional<uint64_t>>> fields;
    for (const pb::Feature& feature : signature.features())
      fields.emplace_back(feature.name(), feature.seed());
    for (const pb::Cross& cross : signature.crosses())
      fields.emplace_back(cross_name(cross, signature), std::nullopt);
    return fields;
  };
  const auto theirs = fields_of(source);
  std::vector<int> positions;
  for (const auto& field : fields_of(own)) {
    const auto found = std::ranges::find(theirs, field);
    positions.push_back(found == theirs.end() ? -1 : static_cast<int>(found - theirs.begin()));
  }
  return positions;
}

std::vector<std::string> columns_only_in(const pb::ModelSignature& a, const pb::ModelSignature& b) {
  std::set<std::string> known = {""};
  for (const pb::Feature& feature : b.features()) known.insert(feature.name());
  std::vector<std::string> columns;
  for (const pb::Feature& feature : a.features()) {
    if (known.insert(feature.name()).second) columns.push_back(feature.name());
  }
  return columns;
}

std::optional<Rows> sample_for_source(const pb::ModelSignature& source,
                                      const pb::ModelSignature& own, std::vector<DataFile> files,
                                      int64_t count, const Path& scratch) {
  pb::ModelSignature reading = source;
  reading.set_weight(own.weight());
  reading.set_mean_weight(own.mean_weight());
  reading.set_unique(own.unique());
  try {
    for (DataFile& file : files) file = with_names(file, own, true);
    return Dataset::for_scoring(bind_columns(files, reading, true, "", {}, /*partial=*/true),
                                reading, true, scratch)
        .sample(reading, count);
  } catch (const Error& error) {
    if (error.exit_code() != kExitBadInput) throw;
    return std::nullopt;
  }
}

void refuse_trained_rows(const std::vector<DataFile>& files, const char* part,
                         const pb::Manifest& source, const std::string& folder,
                         const pb::ModelSignature& own, const Path& scratch) {
  constexpr int64_t kProbedRows = 200'000;
  if (files.empty()) return;
  Overlap overlap = Overlap::kUnknown;
  if (source.has_trained_rows() && source.signature().has_sequence() == own.has_sequence()) {
    if (const auto rows = sample_for_source(source.signature(), own, files, kProbedRows, scratch))
      overlap = overlap_of(hash_rows(*rows, source.signature()), source.trained_rows());
  }
  // What was added to a file since is new, and only the rows themselves can show that.
  auto known = source.trained_on();
  const auto has_grown = [&](const pb::RowSet& then) {
    return std::ranges::any_of(files, [&](const DataFile& file) {
      const pb::RowSet now = rows_of(file);
      return now.file() == then.file() && now.stored_bytes() > then.stored_bytes();
    });
  };
  if (overlap == Overlap::kRuledOut && columns_only_in(source.signature(), own).empty())
    known.erase(std::remove_if(known.begin(), known.end(), has_grown), known.end());
  const DataFile* file =
      overlap == Overlap::kFound ? files.data() : first_overlapping(files, known);
  if (file == nullptr) return;
  throw bad_input(
      "{}: the {} rows {} some that {} was trained on; split the same file as that job did, or "
      "give a file of new rows",
      file->layout.path(), part, overlap == Overlap::kFound ? "include" : "may include", folder);
}

void recover_trained_rows(DataSettings data, pb::Manifest& source) {
  const SettingValues settings = to_values(source.settings());
  const pb::ModelSignature& signature = source.signature();
  data.valid = data.test = {};
  data.limit = read_settings<DataSettings>(settings).limit;
  try {
    const std::vector<DataFile> files = open_and_split(data, read_settings<SplitSettings>(settings),
                                                       false, signature, /*by_offset=*/true)
                                            .train;
    const double rows =
        infer_schema(
            files, data,
            {.unlabelled = signature.unlabelled(), .inherited = signature, .resumed = true})
            .rows;
    if (!has_fingerprint(files, rows, source.data_fingerprint())) return;
    for (const DataFile& file : files) *source.add_trained_on() = rows_of(file);
  } catch (const Error& error) {
    if (error.exit_code() != kExitBadInput) throw;  // Otherwise these are not its files.
  }
}

std::vector<std::string> describe_changes(const pb::Manifest& source, SettingValues settings,
                                          const pb::ModelSignature& signature) {
  SettingValues theirs = to_values(source.settings());
  const bool same_model = settings["model.name"] == theirs["model.name"];
  std::vector<std::string> lines;
  for (const auto& [key, items] : theirs) {
    const bool of_files =
        key == "data.train" || key == "data.valid" || key == "data.test" ||
        key == "train.init_from" ||
        (key == "data.label" && label_names(signature) == label_names(source.signature()));
    const bool of_other_tower = !same_model && key.starts_with("model.") && key != "model.name";
    if (of_files || of_other_tower || settings[key] == items) continue;
    lines.push_back(fmt::format("  {} was {} and is now {}", key, setting_text(items),
                                setting_text(settings[key])));
  }
  const auto add = [&](const char* change, const std::vector<std::string>& columns) {
    if (!columns.empty())
      lines.push_back(fmt::format("  columns {}: {}", change, fmt::join(columns, " ")));
  };
  add("added", columns_only_in(signature, source.signature()));
  add("dropped", columns_only_in(source.signature(), signature));
  return lines;
}

}  // namespace clickmill
