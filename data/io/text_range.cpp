#include "data/io/text_range.h"

#include <algorithm>

#include <fcntl.h>

#include "base/error.h"
#include "data/dataset/layouts.h"

namespace clickmill {
namespace {

constexpr size_t kLastLineBytes = 2048;  // A first guess at how far rows run past a block.

// Whether a line is by itself a row of the file, and so is not likely to be part of a quoted cell.
bool is_whole_row(std::string_view line, const pb::Layout& layout) {
  if (std::ranges::count(line, '"') % 2 != 0) return false;
  try {
    RecordReader reader(line, dialect_of(layout));
    return reader.next() && reader.cells().size() == layout.columns();
  } catch (const CellError&) {
    return false;
  }
}

}  // namespace

const File& TextRanges::file_of(const pb::Layout& layout) {
  if (!file_ || file_->path().native() != layout.full_path())
    file_.emplace(File::open(layout.full_path()));
  return *file_;
}

void TextRanges::read_ahead(const pb::Chunk& chunk) {
  for (const pb::Block& block : chunk.blocks()) {
    const pb::Layout& layout = chunk.layouts(static_cast<int>(block.layout()));
    if (layout.streamed() || layout.parquet()) continue;
    ::posix_fadvise(file_of(layout).descriptor(), static_cast<off_t>(block.begin()),
                    static_cast<off_t>(block.end() - block.begin() + kLastLineBytes),
                    POSIX_FADV_WILLNEED);
  }
}

// False at the end of the rows.
bool TextRanges::read_more(const pb::Layout& layout, size_t bytes) {
  const size_t before = text_.size();
  const uint64_t end = end_of_rows(layout);
  text_.resize(std::min<uint64_t>(before + bytes, end - from_));
  if (file_of(layout).read(from_ + before, std::span(text_).subspan(before)) <
      text_.size() - before)
    throw bad_input("{}: the file shrank while it was being read", layout.path());
  return text_.size() > before;
}

// The first line that starts after `at` and looks like a row; or if none nearby does, the first
// line. A wrong guess cannot be silent, since the block before it then ends in an open quote.
size_t TextRanges::row_start(const pb::Layout& layout, size_t at) {
  constexpr int kMostLines = 200;
  const auto next_line = [&](size_t from) {
    size_t end = text_.find('\n', from);
    while (end == std::string::npos && text_.size() - from <= kLongestRecord &&
           read_more(layout, std::max(kLastLineBytes, 4 * (text_.size() - from)))) {
      end = text_.find('\n', from);
    }
    if (std::min(end, text_.size()) - from > kLongestRecord) {
      throw bad_input("{}:{}:1: the line is longer than {} MiB", layout.path(),
                      line_at(layout.full_path(), from_ + from), kLongestRecord >> 20);
    }
    return end == std::string::npos ? text_.size() : end + 1;
  };
  const size_t first = next_line(at);
  for (size_t start = first, line = 0; layout.quoted() && line < kMostLines; ++line) {
    const size_t end = next_line(start);
    if (end == start || is_whole_row(std::string_view(text_).substr(start, end - start), layout))
      return start;
    if (end - first > kLongestRecord) break;
    start = end;
  }
  return first;
}

std::string_view TextRanges::read(const pb::Layout& layout, const pb::Block& block,
                                  uint64_t& offset) {
  if (layout.numbered()) {  // The block starts and ends with a row.
    offset = from_ = block.begin();
    text_.clear();
    read_more(layout, block.end() - from_);
    return text_;
  }
  const bool first = block.begin() == layout.rows_begin();
  from_ = first ? block.begin() : block.begin() - 1;
  text_.clear();
  read_more(layout, block.end() - from_ + kLastLineBytes);
  const size_t begin = first ? 0 : row_start(layout, 0);
  const size_t end = row_start(layout, block.end() - 1 - from_);
  offset = from_ + begin;
  return std::string_view(text_).substr(begin, end - begin);
}

uint64_t line_at(const Path& path, uint64_t offset) {
  const File file = File::open(path);
  std::string buffer(1 << 20, '\0');
  uint64_t line = 1;
  for (uint64_t at = 0; at < offset; at += buffer.size()) {
    buffer.resize(std::min<uint64_t>(buffer.size(), offset - at));
    file.read(at, buffer);
    line += std::ranges::count(buffer, '\n');
  }
  return line;
}

}  // namespace clickmill
