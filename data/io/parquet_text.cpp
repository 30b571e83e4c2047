#include "data/io/parquet_text.h"

#include <algorithm>

#include "data/dataset/layouts.h"
#include "data/parquet/parquet.h"

namespace clickmill {
namespace {

class ParquetText : public TextStream {
 public:
  explicit ParquetText(const pb::Layout& layout)
      : layout_(layout), file_(ParquetFile::open(layout.full_path())) {
    // Byte offsets were computed on text with every column, so a byte range needs them all.
    file_->seek(0, layout.has_end_byte() || reads_other_rows(layout)
                       ? std::vector(layout.columns(), true)
                       : columns_read(layout));
  }

  uint64_t stored_bytes_read() const override {
    const auto rows = static_cast<double>(std::max<uint64_t>(1, file_->group_starts().back()));
    return static_cast<uint64_t>(static_cast<double>(layout_.stored_bytes()) *
                                 (static_cast<double>(rows_read_) / rows));
  }

 private:
  size_t read_some(std::span<char> room) override {
    if (given_ == line_.size()) {
      const std::span<const Cell> cells = file_->next();
      if (cells.empty()) return 0;
      texts_.resize(cells.size());
      for (size_t i = 0; i < cells.size(); ++i)
        cells[i].with_text([&](std::string_view text) { texts_[i] = text; });
      views_.assign(texts_.begin(), texts_.end());
      write_record(views_, dialect_of(layout_).separator, line_);
      given_ = 0;
      ++rows_read_;
    }
    const size_t count = line_.copy(room.data(), room.size(), given_);
    given_ += count;
    return count;
  }

  const pb::Layout& layout_;
  std::unique_ptr<ParquetFile> file_;
  std::vector<std::string> texts_;
  std::vector<std::string_view> views_;
  std::string line_;
  size_t given_ = 0;
  uint64_t rows_read_ = 0;
};

}  // namespace

std::unique_ptr<TextStream> parquet_as_text(const pb::Layout& layout) {
  return std::make_unique<ParquetText>(layout);
}

}  // namespace clickmill
