#include "data/split/split.h"

#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "base/error.h"
#include "base/hash.h"
#include "data/cells/parsing.h"
#include "data/cells/timestamp.h"
#include "data/dataset/block_source.h"
#include "data/dataset/layouts.h"
#include "data/parquet/parquet.h"
#include "data/split/row_sets.h"

namespace clickmill {
namespace {

// Calls visit(file, begin, end) for the offsets of each row, until it returns false.
void scan_rows(const std::vector<DataFile>& files,
               const std::function<bool(size_t, uint64_t, uint64_t)>& visit) {
  for (size_t file = 0; file < files.size(); ++file) {
    pb::Layout layout = files[file].layout;
    if (layout.parquet()) {
      const uint64_t end = layout.has_rows_end()
                               ? layout.rows_end()
                               : ParquetFile::open(layout.full_path())->group_starts().back();
      for (uint64_t row = layout.rows_begin(); row < end; ++row) {
        if (!visit(file, row, row + 1)) return;
      }
      continue;
    }
    layout.set_streamed(true);
    const auto source = BlockSource::open(layout, {.rows = 1024});
    while (const std::optional<CountedBlock> counted = source->next()) {
      const std::string_view text = counted->block.contents();
      for (size_t at = 0, length = 0; at < text.size(); at += length) {
        length = record_length(text.substr(at), dialect_of(layout));
        if (length == 0) length = text.size() - at;
        const uint64_t begin = counted->block.begin() + at;
        if (!is_no_row(text.substr(at, length), layout) && !visit(file, begin, begin + length))
          return;
      }
    }
  }
}

// Part i is the rows from ends[i - 1] up to ends[i].
std::vector<std::vector<DataFile>> cut_at(const std::vector<DataFile>& files,
                                          const std::vector<int64_t>& ends) {
  std::vector<std::vector<DataFile>> parts(ends.size());
  int64_t row = 0;
  size_t part = 0;
  size_t last_file = 0;
  uint64_t row_in_file = 0;
  scan_rows(files, [&](size_t file, uint64_t begin, uint64_t end) {
    while (part < ends.size() && row == ends[part]) ++part;
    if (part == ends.size()) return false;
    if (file != last_file) row_in_file = 0;
    if (parts[part].empty() || file != last_file) {
      parts[part].emplace_back(files[file]).layout.set_rows_begin(begin);
      parts[part].back().first_row = row_in_file;
    }
    parts[part].back().end_row = ++row_in_file;
    parts[part].back().layout.set_rows_end(end);
    last_file = file;
    ++row;
    return true;
  });
  return parts;
}

struct Bounds {
  double from = 0;
  double to = 1;
  std::string least;
  std::string below;
};

std::vector<DataFile> select(std::vector<DataFile> files, const SplitSettings& split,
                             const Bounds& bounds) {
  for (DataFile& file : files) {
    pb::Selection& selection = *file.layout.mutable_selection();
    // Seed by the file's content and not its index, so the order of the files changes nothing.
    selection.set_seed(hash_of(split.seed, file.fingerprint));
    selection.set_from(bounds.from);
    selection.set_to(bounds.to);
    if (!split.column.empty()) {
      selection.set_column(file.require(split.column, "split.column names"));
    }
    selection.set_least(bounds.least);
    selection.set_below(bounds.below);
  }
  return files;
}

Split split_by_column(const std::vector<DataFile>& files, const SplitSettings& split) {
  const std::string& valid = split.valid_from;
  const std::string& test = split.test_from;
  if (split.column.empty() || (valid.empty() && test.empty()) || split.valid || split.test) {
    throw bad_input(
        "a split by column takes split.column with split.valid_from or split.test_from, and no "
        "shares");
  }
  Split parts{select(files, split, {.below = valid.empty() ? test : valid})};
  const bool halves = valid == test;
  if (!valid.empty()) {
    parts.valid = select(files, split,
                         {0, halves ? 0.5 : 1, valid, halves || test.empty() ? split.until : test});
  }
  if (!test.empty()) parts.test = select(files, split, {halves ? 0.5 : 0, 1, test, split.until});

  if (!test.empty() && !valid.empty() && parse_timestamp(test) < parse_timestamp(valid)) {
    throw bad_input("split.test_from comes before split.valid_from");
  }
  return parts;
}

Split split_by_shares(const std::vector<DataFile>& files, const DataSettings& data,
                      const SplitSettings& split) {
  const double usual = split.valid || split.test ? 0 : 0.1;
  const double valid = split.valid.value_or(data.valid.empty() ? usual : 0);
  const double test = split.test.value_or(data.test.empty() ? usual : 0);
  if (valid + test >= 1) throw bad_input("split.valid and split.test leave no rows to train on");
  const std::vector<double> ends = {1 - valid - test, 1 - test, 1};
  if (split.by != SplitSettings::By::kPosition) {
    Split parts{select(files, split, {0, ends[0]})};
    if (valid > 0) parts.valid = select(files, split, {ends[0], ends[1]});
    if (test > 0) parts.test = select(files, split, {ends[1], 1});
    return parts;
  }
  double rows = 0;
  scan_rows(files, [&](size_t, uint64_t, uint64_t) { return ++rows > 0; });
  const auto parts = cut_at(
      files, {std::llround(ends[0] * rows), std::llround(ends[1] * rows), std::llround(rows)});
  if ((valid > 0 && parts[1].empty()) || (test > 0 && parts[2].empty())) {
    throw bad_input("split.valid or split.test is too small a share of {} rows to hold any", rows);
  }
  return {parts[0], parts[1], parts[2]};
}

std::vector<DataFile> among_others(const std::vector<DataFile>& part, std::vector<DataFile> whole,
                                   bool as_history) {
  if (part.empty()) return {};
  for (DataFile& file : whole) {
    pb::Selection& selection = *file.layout.mutable_selection();  // Selects no rows yet.
    if (const auto own = std::ranges::find(part, file.index, &DataFile::index); own != part.end()) {
      selection.set_to(1);
      if (own->layout.has_selection()) selection = own->layout.selection();
      selection.set_rows_begin(own->layout.rows_begin());
      if (own->layout.has_rows_end()) selection.set_rows_end(own->layout.rows_end());
      file.first_row = own->first_row;
      file.end_row = own->end_row;
    }
    as_history ? selection.set_others_as_history(true) : selection.set_others_for_repeats(true);
  }
  return whole;
}

bool is_among(const DataFile& file, std::span<const DataFile> others) {
  return std::ranges::any_of(others, [&](const DataFile& other) {
    return other.fingerprint == file.fingerprint &&
           std::filesystem::equivalent(other.layout.full_path(), file.layout.full_path());
  });
}

}  // namespace

Split open_and_split(const DataSettings& data, const SplitSettings& split, bool with_history,
                     const pb::ModelSignature& known, bool by_offset) {
  Split parts{open_data_files(data.train, data, known)};
  const bool by_column = split.names_column() || split.by == SplitSettings::By::kColumn;
  const bool at_random = by_column ? split.valid_from == split.test_from
                                   : split.is_set() && split.by != SplitSettings::By::kPosition;
  for (DataFile& file : parts.train) {
    file.layout.set_numbered(at_random && !by_offset);
    file.layout.set_refuses_other_names(data.columns.empty());
  }
  if (data.limit > 0 || split.by == SplitSettings::By::kPosition) {
    // A cut may leave too few row groups to shuffle.
    for (DataFile& file : parts.train) stream_if_parquet(file.layout);
  }
  if (data.limit > 0) parts.train = cut_at(parts.train, {data.limit})[0];
  const std::vector<DataFile> whole = parts.train;
  if (split.names_column() && split.by && split.by != SplitSettings::By::kColumn) {
    throw bad_input("split.column and its values are for split.by = column");
  }
  if (by_column) {
    parts = split_by_column(parts.train, split);
  } else if (split.is_set()) {
    parts = split_by_shares(parts.train, data, split);
  }

  parts.whole = whole;
  for (size_t i = 0; i < whole.size(); ++i) {
    if (is_among(whole[i], std::span(whole).first(i)))
      parts.warnings.push_back(whole[i].layout.path() +
                               " is given again, so it is trained on again");
  }
  if (with_history) {
    parts.valid = among_others(parts.valid, whole, true);
    parts.test = among_others(parts.test, whole, true);
  }

  const auto add_files = [&](std::vector<DataFile>& part, const std::vector<std::string>& patterns,
                             const char* name) {
    if (patterns.empty()) return;
    if (!part.empty()) {
      throw bad_input("data.{0} names files, and the split makes {0} rows too; drop one", name);
    }
    part = open_data_files(patterns, data, known);
    if (part.empty()) throw bad_input("{}: no rows to score", fmt::join(patterns, ", "));
    google::protobuf::RepeatedPtrField<pb::RowSet> trained;
    for (const DataFile& file : parts.train) *trained.Add() = rows_of(file);
    if (const DataFile* file = first_overlapping(part, trained))
      parts.warnings.push_back(file->layout.path() +
                               " is trained on too, so its scores will flatter the model");
  };
  add_files(parts.valid, data.valid, "valid");
  add_files(parts.test, data.test, "test");
  return parts;
}

std::vector<DataFile> among_repeats(const std::vector<DataFile>& part, const Split& split) {
  return reads_other_rows(part[0].layout) ? part : among_others(part, split.whole, false);
}

uint64_t fingerprint_of(const std::vector<DataFile>& files, double rows) {
  uint64_t sum = hash_of(std::llround(rows));
  for (const DataFile& file : files) {
    sum += hash_bytes(file.layout.selection().SerializeAsString(), file.fingerprint);
  }
  return sum;
}

bool has_fingerprint(const std::vector<DataFile>& files, double rows, uint64_t fingerprint) {
  const double error = has_parquet(files) ? 0.01 * rows : 0;
  const uint64_t of_rows = fingerprint - (fingerprint_of(files, 0) - hash_of(0));
  for (int64_t count = std::llround(rows - error); count <= std::llround(rows + error); ++count) {
    if (hash_of(count) == of_rows) return true;
  }
  return false;
}

}  // namespace clickmill
