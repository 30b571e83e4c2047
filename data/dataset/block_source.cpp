#include "data/dataset/block_source.h"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "base/hash.h"
#include "base/random.h"
#include "data/cells/packed_cells.h"
#include "data/dataset/layouts.h"
#include "data/dataset/row_index.h"
#include "data/io/text_stream.h"
#include "data/parquet/parquet.h"

namespace clickmill {
namespace {

constexpr uint64_t kLargestBlock = 256 << 10;

// Counts from 0 to `count`. A seed makes it go in strides of the golden ratio, so that any few
// numbers in a row are spread evenly.
class Strides {
 public:
  Strides(uint64_t count, std::optional<uint64_t> seed) : count_(count) {
    if (!seed || count_ == 0) return;
    at_ = hash_of(*seed) % count_;
    stride_ = static_cast<uint64_t>(static_cast<double>(count_) / std::numbers::phi);
    while (std::gcd(stride_, count_) != 1) ++stride_;
  }

  std::optional<uint64_t> next() {
    if (given_ == count_) return std::nullopt;
    ++given_;
    return std::exchange(at_, (at_ + stride_) % count_);
  }
  double share_done() const {
    return count_ == 0 ? 1 : static_cast<double>(given_) / static_cast<double>(count_);
  }

 private:
  uint64_t count_;
  uint64_t given_ = 0;
  uint64_t at_ = 0;
  uint64_t stride_ = 1;
};

uint64_t bytes_of_block(const BlockOptions& options) {
  return std::clamp<uint64_t>(
      static_cast<uint64_t>(static_cast<double>(options.rows) * options.bytes_per_row), 1,
      kLargestBlock);
}

// Ranges of bytes, which workers read for themselves.
class RangeSource : public BlockSource {
 public:
  RangeSource(const pb::Layout& layout, const BlockOptions& options)
      : layout_(layout),
        bytes_per_row_(options.bytes_per_row),
        block_bytes_(bytes_of_block(options)),
        order_((end_of_rows(layout) - layout.rows_begin() + block_bytes_ - 1) / block_bytes_,
               options.seed) {}

  std::optional<CountedBlock> next() override {
    const std::optional<uint64_t> at = order_.next();
    if (!at) return std::nullopt;
    const uint64_t begin = layout_.rows_begin() + *at * block_bytes_;
    const uint64_t end = std::min(begin + block_bytes_, end_of_rows(layout_));
    CountedBlock counted{{}, static_cast<double>(end - begin) / bytes_per_row_};
    counted.block.set_begin(begin);
    counted.block.set_end(end);
    return counted;
  }

  double share_done() const override { return order_.share_done(); }

 private:
  const pb::Layout& layout_;
  double bytes_per_row_;
  uint64_t block_bytes_;
  Strides order_;
};

// The same, cut where a RowIndex says that rows start, so that each row knows its number.
class NumberedSource : public BlockSource {
 public:
  NumberedSource(const pb::Layout& layout, const BlockOptions& options)
      : index_(row_index_of(layout)),
        last_(index_->size() - 1),
        step_(std::max<uint64_t>(
            1, std::min(options.rows * last_ / std::max<uint64_t>(1, index_->back().row),
                        kLargestBlock * last_ / end_of_rows(layout)))),
        order_((last_ + step_ - 1) / step_, options.seed) {}

  std::optional<CountedBlock> next() override {
    const std::optional<uint64_t> at = order_.next();
    if (!at) return std::nullopt;
    const RowStart& begin = (*index_)[*at * step_];
    const RowStart& end = (*index_)[std::min(last_, (*at + 1) * step_)];
    CountedBlock counted{{}, static_cast<double>(end.row - begin.row)};
    counted.block.set_first_row(begin.row);
    counted.block.set_begin(begin.offset);
    counted.block.set_end(end.offset);
    return counted;
  }

  double share_done() const override { return order_.share_done(); }

 private:
  std::shared_ptr<const RowIndex> index_;
  uint64_t last_;
  uint64_t step_;  // The entries of the index in a block.
  Strides order_;
};

// Stretches of a streamed file, in order, which workers read for themselves.
class StretchSource : public BlockSource {
 public:
  StretchSource(const pb::Layout& layout, const BlockOptions& options)
      : layout_(layout), rows_per_byte_(layout.expansion() / options.bytes_per_row) {}

  std::optional<CountedBlock> next() override {
    if (given_ == layout_.stored_bytes()) return std::nullopt;
    CountedBlock counted;
    counted.block.set_begin(given_);
    given_ = std::min(given_ + layout_.stretch_bytes(), layout_.stored_bytes());
    counted.block.set_end(given_);
    counted.rows = static_cast<double>(given_ - counted.block.begin()) * rows_per_byte_;
    return counted;
  }

  double share_done() const override {
    return static_cast<double>(given_) / static_cast<double>(layout_.stored_bytes());
  }

 private:
  const pb::Layout& layout_;
  double rows_per_byte_;
  uint64_t given_ = 0;
};

// Slices of Parquet's row groups, which workers read for themselves. Starting one costs a page of
// each column, so they are as long as memory and fair shares allow.
class GroupSource : public BlockSource {
 public:
  GroupSource(const pb::Layout& layout, const BlockOptions& options) {
    constexpr uint64_t kLeastRows = 1 << 14;
    constexpr uint64_t kMostCells = 1 << 23;
    const std::vector<uint64_t> starts = ParquetFile::open(layout.full_path())->group_starts();
    const uint64_t most =
        std::min(std::max(kLeastRows, starts.back() / 32), kMostCells / layout.columns());
    for (size_t group = starts.size() - 1; group > 0; --group) {
      const uint64_t rows = starts[group] - starts[group - 1];
      for (uint64_t count = (rows + most - 1) / most, slice = count; slice > 0; --slice) {
        left_.emplace_back(starts[group - 1] + rows * (slice - 1) / count,
                           starts[group - 1] + rows * slice / count);
      }
    }
    if (options.seed) Random(*options.seed).shuffle(left_);
    rows_ = static_cast<double>(starts.back());
  }

  std::optional<CountedBlock> next() override {
    if (left_.empty()) return std::nullopt;
    const auto [begin, end] = left_.back();
    left_.pop_back();
    CountedBlock counted{{}, static_cast<double>(end - begin)};
    counted.block.set_first_row(begin);
    counted.block.set_begin(begin);
    counted.block.set_end(end);
    given_ += counted.rows;
    return counted;
  }

  double share_done() const override { return left_.empty() ? 1 : given_ / rows_; }

 private:
  std::vector<std::pair<uint64_t, uint64_t>> left_;
  double rows_ = 0;
  double given_ = 0;
};

// Reads Parquet in order, and puts the cells themselves in each block. A small dataset is then cut
// and shuffled just as the same rows would be in a text file.
class PackedSource : public BlockSource {
 public:
  PackedSource(const pb::Layout& layout, const BlockOptions& options)
      : layout_(layout), block_rows_(options.rows), row_(layout.rows_begin()) {}

  std::optional<CountedBlock> next() override {
    CountedBlock counted;
    counted.block.set_first_row(row_);
    counted.block.set_begin(row_);
    std::string& bytes = *counted.block.mutable_contents();
    try {
      if (!file_) open();
      for (const uint64_t last = std::min(end_, row_ + block_rows_);
           row_ < last && bytes.size() < kLargestBlock; ++row_)
        pack_cells(file_->next(), bytes);
    } catch (const CellError& error) {
      throw bad_input("{}:{}:{}: {}", layout_.path(), row_ + 1, error.column() + 1, error.what());
    }
    counted.block.set_end(row_);
    counted.rows = static_cast<double>(row_ - counted.block.begin());
    return counted.rows > 0 ? std::optional(std::move(counted)) : std::nullopt;
  }

  double share_done() const override {
    return static_cast<double>(row_ - layout_.rows_begin()) /
           static_cast<double>(std::max<uint64_t>(1, end_ - layout_.rows_begin()));
  }

 private:
  void open() {
    file_ = ParquetFile::open(layout_.full_path(), layout_.durations_as_ticks());
    file_->seek(row_, columns_read(layout_));
    end_ = file_->group_starts().back();
    if (layout_.has_rows_end()) end_ = std::min(end_, layout_.rows_end());
  }

  const pb::Layout& layout_;
  uint64_t block_rows_;
  std::unique_ptr<ParquetFile> file_;
  uint64_t row_;
  uint64_t end_ = UINT64_MAX;
};

// Reads a text file in order, and puts the text itself in each block.
class StreamSource : public BlockSource {
 public:
  StreamSource(const pb::Layout& layout, const BlockOptions& options)
      : layout_(layout), block_rows_(options.rows) {
    while (offset() < layout.rows_begin() && read_more()) {
      start_ = std::min<size_t>(layout.rows_begin() - dropped_, text_.size());
      line_ += std::ranges::count(std::string_view(text_).substr(0, start_), '\n');
      first_line_ = line_;
    }
  }

  std::optional<CountedBlock> next() override {
    CountedBlock counted;
    counted.block.set_first_line(first_line_ = line_);
    counted.block.set_first_row(rows_);
    size_t bytes = 0;
    int64_t rows = 0;
    const uint64_t end = layout_.has_rows_end() ? layout_.rows_end() : UINT64_MAX;
    while (rows < block_rows_ && bytes < kLargestBlock && offset() + bytes < end) {
      const std::string_view record = next_record(bytes);
      if (record.empty()) break;
      bytes += record.size();
      rows += is_no_row(record, layout_) ? 0 : 1;
      line_ += line_ends_in(record);
    }
    if (rows == 0 && bytes < kLargestBlock) return std::nullopt;
    counted.block.set_contents(text_.data() + start_, bytes);
    counted.rows = static_cast<double>(rows);
    counted.block.set_begin(offset());
    start_ += bytes;
    counted.block.set_end(offset());
    rows_ += rows;
    return counted;
  }

  double share_done() const override {
    if (!stream_) return 0;
    if (layout_.has_rows_end()) {
      return static_cast<double>(offset() - layout_.rows_begin()) /
             static_cast<double>(std::max<uint64_t>(1, layout_.rows_end() - layout_.rows_begin()));
    }
    const auto given = static_cast<double>(offset());
    return static_cast<double>(stream_->stored_bytes_read()) /
           static_cast<double>(layout_.stored_bytes()) * given /
           static_cast<double>(std::max<uint64_t>(1, dropped_ + text_.size()));
  }

 private:
  uint64_t offset() const { return dropped_ + start_; }
  std::string_view rest(size_t skip) const { return std::string_view(text_).substr(start_ + skip); }

  bool read_more() {
    dropped_ += start_;
    text_.erase(0, std::exchange(start_, 0));
    try {
      if (!stream_) stream_ = TextStream::open(layout_);
      return stream_->read(text_, std::max<size_t>(kLargestBlock, text_.size()));
    } catch (const CellError& error) {
      throw bad_input("{}:{}:1: {}", layout_.path(), first_line_ + std::ranges::count(text_, '\n'),
                      error.what());
    }
  }

  // The record that starts `skip` bytes into the block. The last one needs no line end.
  std::string_view next_record(size_t skip) {
    for (;;) {
      const std::string_view text = rest(skip);
      const size_t length = record_length(text, dialect_of(layout_));
      if ((length > 0 ? length : text.size()) > kLongestRecord) {
        throw bad_input("{}:{}:1: the line is longer than {} MiB, or has a quote that never closes",
                        layout_.path(), line_, kLongestRecord >> 20);
      }
      if (length > 0) return text.substr(0, length);
      if (!read_more()) return rest(skip);
    }
  }

  const pb::Layout& layout_;
  int64_t block_rows_;
  std::unique_ptr<TextStream> stream_;
  std::string text_;
  size_t start_ = 0;      // Of the next block, in text_.
  uint64_t dropped_ = 0;  // How much text came before text_.
  uint64_t line_ = 1;
  uint64_t first_line_ = 1;  // Of the next block.
  uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<BlockSource> BlockSource::open(const pb::Layout& layout,
                                               const BlockOptions& options) {
  if (layout.parquet() && layout.streamed()) return std::make_unique<PackedSource>(layout, options);
  if (layout.parquet()) return std::make_unique<GroupSource>(layout, options);
  if (layout.stretch_bytes() > 0) return std::make_unique<StretchSource>(layout, options);
  if (layout.streamed()) return std::make_unique<StreamSource>(layout, options);
  if (layout.numbered()) return std::make_unique<NumberedSource>(layout, options);
  return std::make_unique<RangeSource>(layout, options);
}

}  // namespace clickmill
