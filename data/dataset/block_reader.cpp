#include "data/dataset/block_reader.h"

#include <algorithm>

#include "base/random.h"
#include "data/cells/packed_cells.h"
#include "data/cells/parsing.h"
#include "data/cells/timestamp.h"
#include "data/dataset/bad_rows.h"
#include "data/io/stretch_reader.h"

namespace clickmill {
namespace {

bool comes_before(Cell cell, size_t column, const std::string& bound) {
  const std::optional<Timestamp> limit = parse_timestamp(bound);
  const std::optional<Timestamp> value = parse_timestamp(cell);
  if (limit && value && limit->is_date == value->is_date) return *value < *limit;
  throw CellError(
      column,
      fmt::format(
          "{} cannot be compared with {}; a split needs numbers, or dates that start with the year",
          quoted_cell(cell), quoted_text(bound)));
}

CellError wrong_width(size_t cells, const pb::Layout& layout) {
  const bool by_comma = cells > layout.columns() && layout.separator() == ',';
  return {std::min<size_t>(cells, layout.columns()),
          fmt::format("the row has {}, but the file has {}{}", count_of(cells, "cell"),
                      count_of(layout.columns(), "column"),
                      by_comma ? "; a decimal comma, or any other in a cell, needs quotes" : "")};
}

}  // namespace

void BlockReader::restart() {
  rows_read_ = bytes_read_ = 0;
  bad_rows_.Clear();
}

void BlockReader::open(const pb::Layout& layout, const pb::Block& block) {
  layout_ = &layout;
  if (layout.stretch_bytes() > 0) stretch_ = read_stretch(layout, block);
  block_ = layout.stretch_bytes() > 0 ? &stretch_ : &block;
  next_row_ = block_->first_row();
  records_.reset();
  amends_ = !layout.folder_cells().empty() || !layout.decimal_commas().empty() ||
            !layout.whole_commas().empty();
  text_ = block_->contents();
  if (layout.parquet()) {
    bytes_read_ += text_.size();
    return;
  }
  text_offset_ = block_->begin();
  if (!layout.streamed()) text_ = ranges_.read(layout, block, text_offset_);
  bytes_read_ += text_.size();
  records_.emplace(text_, dialect_of(layout));
  records_->skip_fillers(layout.header());
  may_hold_dots_ = may_hold_dots(text_);
  if (layout.lines() != pb::Layout::DELIMITED) open_splitter(layout);
}

void BlockReader::open_splitter(const pb::Layout& layout) {
  if (splitter_ && splitter_layout_ == layout.SerializeAsString()) return;
  splitter_layout_ = layout.SerializeAsString();
  splitter_ = layout.lines() == pb::Layout::JSON ? json_splitter(layout, columns_read(layout))
                                                 : sparse_splitter(layout);
}

bool BlockReader::next_row() {
  for (;;) {
    if (!(records_ ? next_of_text() : next_of_parquet())) return false;
    // A row of nulls has no label to learn from, but it is a row to predict.
    if (layout_->skip_empty_rows() && cells_.all_empty()) continue;
    if (cells_.size() != layout_->columns()) throw wrong_width(cells_.size(), *layout_);
    if (amends_) amend_cells();
    selected_ = !layout_->has_selection() || is_selected();
    if (layout_->has_kept_negatives() && is_dropped_negative()) continue;
    if (selected_ || reads_other_rows(*layout_)) return true;
  }
}

bool BlockReader::next_of_text() {
  do {
    ++next_row_;
    if (!records_->next()) return false;
  } while (layout_->lines() == pb::Layout::SPARSE && records_->cells()[0].starts_with('#'));
  if (layout_->lines() != pb::Layout::DELIMITED) {
    cells_ = splitter_->split(records_->cells()[0]);
    return true;
  }
  cells_ = Cells(records_->cells(), may_hold_dots_);
  if (records_->spans_lines()) refuse_swallowed_rows();
  return true;
}

bool BlockReader::next_of_parquet() {
  if (next_row_++ == block_->end()) return false;
  if (layout_->streamed()) {
    unpacked_.resize(layout_->columns());
    lists_.resize(layout_->columns());
    for (size_t i = 0; i < unpacked_.size(); ++i) unpacked_[i] = unpack_cell(text_, lists_[i]);
    cells_ = Cells(unpacked_);
    return true;
  }
  try {
    if (next_row_ == block_->begin() + 1) {
      if (parquet_path_ != layout_->full_path())
        parquet_ = ParquetFile::open(layout_->full_path(), layout_->durations_as_ticks());
      parquet_path_ = layout_->full_path();
      parquet_->seek(block_->begin(), columns_read(*layout_));
    }
    cells_ = Cells(parquet_->next());
  } catch (const CellError& error) {
    throw FileError(error.column(), error.what());
  }
  if (cells_.size() == 0) throw FileError(0, "the file shrank while it was being read");
  return true;
}

// Only text has decimal commas.
void BlockReader::amend_cells() {
  cells_.visit([&](const auto* own) { amended_.assign(own, own + cells_.size()); });
  for (const std::string& folder : layout_->folder_cells()) amended_.emplace_back(folder);
  for (const uint32_t column : layout_->whole_commas())
    amended_[column] = without_zero_fraction(cells_[column].text(), ',');
  pointed_.resize(layout_->decimal_commas_size());
  for (int i = 0; i < layout_->decimal_commas_size(); ++i) {
    const uint32_t column = layout_->decimal_commas(i);
    const std::string_view text = cells_[column].text();
    std::optional<std::string> number = with_decimal_point(text);
    if (!number) number = without_spaced_thousands(text);
    if (number) {
      amended_[column] = Cell(pointed_[i] = std::move(*number));
    } else if (has_decimal_point(text)) {
      throw CellError(column, fmt::format("{} has a point, and the file's decimal mark is a comma",
                                          quoted_text(text)));
    }
  }
  cells_ = Cells(amended_);
}

uint64_t BlockReader::row_offset() const {
  return records_ ? text_offset_ + records_->begin() : next_row_ - 1;
}

uint64_t BlockReader::row_position() const {
  return layout_->streamed() || layout_->parquet() || layout_->numbered() ? next_row_ - 1
                                                                          : row_offset();
}

// Negative sampling drops a row together with its duplicates, or one of them would replace it.
bool BlockReader::is_dropped_negative() const {
  if (label_of(cells_, *layout_) != 0) return false;
  const std::optional<uint64_t> name = unique_id_of(*layout_, cells_);
  return Random(name.value_or(hash_of(layout_->sampling_seed(), row_position()))).uniform() >=
         layout_->kept_negatives();
}

bool BlockReader::is_selected() const {
  const pb::Selection& wanted = layout_->selection();
  const uint64_t offset = row_offset();
  if (offset < wanted.rows_begin() || (wanted.has_rows_end() && offset >= wanted.rows_end())) {
    return false;
  }
  const double draw = Random(hash_of(wanted.seed(), row_position())).uniform();
  if (draw < wanted.from() || draw >= wanted.to()) return false;
  if (!wanted.has_column()) return true;
  const auto before = [&](const std::string& bound) {
    return comes_before(cells_[wanted.column()], wanted.column(), bound);
  };
  return (wanted.least().empty() || !before(wanted.least())) &&
         (wanted.below().empty() || before(wanted.below()));
}

// In a file whose quotes are plain text, a quote at the start of a cell may pair with another many
// rows later, and swallow the rows between.
void BlockReader::refuse_swallowed_rows() const {
  if (cells_.size() != layout_->columns()) {
    const CellError error = wrong_width(cells_.size(), *layout_);
    throw FileError(error.column(), error.what());
  }
  const std::string_view record =
      text_.substr(records_->begin(), records_->end() - records_->begin());
  for (RecordReader lines(record, {dialect_of(*layout_).separator, false}); lines.next();) {
    if (lines.cells().size() != cells_.size()) return;
  }
  const auto spanning = std::ranges::find_if(
      records_->cells(), [](auto cell) { return cell.find('\n') != std::string_view::npos; });
  throw FileError(spanning - records_->cells().begin(),
                  "a quote opens here, and takes in lines that look like whole rows; if quotes are "
                  "plain text in this file, set data.quotes=false");
}

void BlockReader::skip_row(const CellError& error) {
  const bool fatal = dynamic_cast<const FileError*>(&error) != nullptr;
  const bool too_many = std::cmp_greater_equal(bad_rows_.positions_size(), layout_->max_bad_rows());
  bad_rows_.add_positions(rows_read_++);
  if (bad_rows_.has_first() && !fatal && !too_many) return;

  pb::BadRow& row = *bad_rows_.mutable_first() = {};
  row.set_path(layout_->path());
  row.set_column(error.column());
  row.set_cause(error.what());
  if (layout_->parquet()) {
    row.set_line(next_row_);
  } else if (layout_->streamed()) {
    row.set_line(block_->first_line() +
                 std::ranges::count(text_.substr(0, records_->begin()), '\n'));
  } else {
    row.set_full_path(layout_->full_path());
    row.set_offset(text_offset_ + records_->begin());
    if (fatal && text_.find('"', records_->begin()) != std::string_view::npos)
      *row.mutable_cause() += " (if quoted cells hold line breaks, set data.multiline=true)";
  }
  if (fatal || too_many) throw one_too_many(row, fatal ? 0 : layout_->max_bad_rows());
}

namespace {

float label_in(Cell cell, int column, pb::Task::Loss loss, bool may_be_missing) {
  constexpr double kLargest = 1e18;
  const bool binary = loss == pb::Task::LOGLOSS;
  if (binary) {
    if (const std::optional<float> label = parse_label(cell)) return *label;
  }
  const std::optional<double> number = cell.number();
  const double least = loss == pb::Task::POISSON ? 0 : -kLargest;
  if (!binary && number >= least && number <= kLargest) return static_cast<float>(*number);
  if (may_be_missing && (is_missing_number(cell) || cell.to_string() == rules::kUnknownLabel))
    return kNoLabel;
  throw CellError(
      column,
      fmt::format("label is {}; {}", quoted_cell(cell),
                  !binary  ? fmt::format("use a number from {:g} to {:g}", least, kLargest)
                  : number ? "use 0 or 1, or if it is a quantity, name it in data.regression"
                           : "use 0 or 1"));
}

}  // namespace

float label_of(Cells cells, const pb::Layout& layout, int task) {
  const auto own = [&](int t) {
    const int column = t < layout.label_columns_size() ? layout.label_columns(t) : -1;
    return column < 0
               ? kNoLabel
               : label_in(cells[column], column, layout.losses(t), layout.label_may_be_missing());
  };
  const float label = own(task);
  // Logs often leave a conversion empty where there was no click.
  for (int before = 0; std::isnan(label) && layout.funnel() && before < task; ++before) {
    if (own(before) == 0) return 0;
  }
  return label;
}

double weight_of(Cells cells, const pb::Layout& layout) {
  constexpr double kLargestWeight = 1e15;
  if (!layout.has_weight_column()) return 1;
  const Cell cell = cells[layout.weight_column()];
  const std::optional<double> weight = cell.number();
  if (weight >= 0 && weight <= kLargestWeight) return *weight;
  throw CellError(layout.weight_column(), fmt::format("weight is {}; use a number from 0 to {:g}",
                                                      quoted_cell(cell), kLargestWeight));
}

}  // namespace clickmill
