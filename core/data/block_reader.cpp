#include "core/data/block_reader.h"

#include <fcntl.h>

#include "core/base/random.h"
#include "core/data/cells.h"
#include "core/data/moment.h"

namespace clickmill {
namespace {

constexpr size_t kLastLineBytes = 1024;  // A first guess at how far it runs past a block.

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

bool comes_before(std::string_view cell, size_t column, const std::string& bound) {
  const std::optional<Moment> limit = parse_moment(bound);
  const std::optional<Moment> value = parse_moment(cell);
  if (limit && value && limit->is_date == value->is_date) return *value < *limit;
  throw CellError(
      column,
      fmt::format(
          "{} cannot be compared with {}; a split needs numbers, or dates that start with the year",
          quoted_text(cell), quoted_text(bound)));
}

}  // namespace

const File& BlockBuffer::file_of(const pb::Layout& layout) {
  if (!file || file->path().native() != layout.full_path())
    file.emplace(File::open(layout.full_path()));
  return *file;
}

void BlockBuffer::read_ahead(const pb::Chunk& chunk) {
  for (const pb::Block& block : chunk.blocks()) {
    if (!block.windows().empty()) continue;
    const pb::Layout& layout = chunk.layouts(static_cast<int>(block.layout()));
    if (layout.streamed()) continue;
    ::posix_fadvise(file_of(layout).descriptor(), static_cast<off_t>(block.begin()),
                    static_cast<off_t>(block.end() - block.begin() + kLastLineBytes),
                    POSIX_FADV_WILLNEED);
  }
}

BlockReader::BlockReader(const pb::Layout& layout, const pb::Block& block, BlockBuffer& buffer)
    : layout_(layout), block_(block), text_(block.text()), text_offset_(block.begin()) {
  if (!layout.streamed()) read_range(buffer);
}

// A row belongs to the block in which it starts, so both ends move on to the next start of a line.
void BlockReader::read_range(BlockBuffer& kept) {
  const File& file = kept.file_of(layout_);
  std::string& buffer = kept.text;
  const bool first = block_.begin() == layout_.first_byte();
  const uint64_t from = first ? block_.begin() : block_.begin() - 1;
  const size_t last = block_.end() - 1 - from;
  size_t end = std::string::npos;
  for (size_t extra = kLastLineBytes; end == std::string::npos; extra *= 8) {
    buffer.resize(std::min(last + extra, layout_.stored_bytes() - from));
    if (file.read(from, buffer) < buffer.size())
      throw bad_input("{}: the file shrank while it was being read", layout_.path());
    end = buffer.find('\n', last);
    if (end == std::string::npos && from + buffer.size() == layout_.stored_bytes()) {
      end = buffer.size() - 1;
    }
    if (std::min(end, buffer.size()) - last > kLongestRecord) {
      throw bad_input("{}:{}:1: the line is longer than {} MiB", layout_.path(),
                      line_at(layout_.full_path(), block_.end() - 1), kLongestRecord >> 20);
    }
  }
  const size_t begin = first ? 0 : std::min(buffer.find('\n'), end) + 1;
  text_ = std::string_view(buffer).substr(begin, end + 1 - begin);
  text_offset_ = from + begin;
}

bool BlockReader::is_selected(std::span<const std::string_view> cells, uint64_t row,
                              uint64_t offset) const {
  const pb::Selection& wanted = layout_.selection();
  if (offset < wanted.first_byte() || (wanted.has_end_byte() && offset >= wanted.end_byte())) {
    return false;
  }
  const uint64_t place =
      layout_.streamed() ? row : offset;  // A range does not know its rows' numbers.
  const double draw = Random(hash_of(wanted.seed(), place)).uniform();
  if (draw < wanted.from() || draw >= wanted.to()) return false;
  if (!wanted.has_column()) return true;
  const auto before = [&](const std::string& bound) {
    return comes_before(cells[wanted.column()], wanted.column(), bound);
  };
  return (wanted.least().empty() || !before(wanted.least())) &&
         (wanted.below().empty() || before(wanted.below()));
}

// A file that was written with no thought of quotes may have one at the start of a cell, and
// another many rows later.
void BlockReader::refuse_swallowed_rows(std::string_view record,
                                        std::span<const std::string_view> cells) const {
  for (RecordReader lines(record, {dialect_of(layout_).separator, false}); lines.next();) {
    if (lines.cells().size() != cells.size()) return;
  }
  const auto spanning = std::ranges::find_if(
      cells, [](auto cell) { return cell.find('\n') != std::string_view::npos; });
  throw CellError(spanning - cells.begin(),
                  "a quote opens here, and takes in lines that look like whole rows; if quotes are "
                  "plain text in this file, set data.quotes=false");
}

CellError BlockReader::wrong_width(size_t cells) const {
  return {std::min<size_t>(cells, layout_.columns()),
          fmt::format("the row has {}, but the file has {}", count_of(cells, "cell"),
                      count_of(layout_.columns(), "column"))};
}

Error BlockReader::locate(const CellError& error, size_t record) const {
  const uint64_t line =
      layout_.streamed() ? block_.first_line() + std::ranges::count(text_.substr(0, record), '\n')
                         : line_at(layout_.full_path(), text_offset_ + record);
  const bool maybe_cut = !layout_.streamed() && text_.find('"', record) != std::string_view::npos;
  return bad_input("{}:{}:{}: {}{}", layout_.path(), line, error.column() + 1, error.what(),
                   maybe_cut ? " (if quoted cells hold line breaks, set data.multiline=true)" : "");
}

float label_of(std::span<const std::string_view> cells, const pb::Layout& layout) {
  if (!layout.has_label_column()) return kNoLabel;
  const std::string_view cell = cells[layout.label_column()];
  if (const std::optional<float> label = parse_label(cell)) return *label;
  if (layout.label_may_be_missing() && (is_missing(cell) || cell == "?")) return kNoLabel;
  throw CellError(layout.label_column(), fmt::format("label is {}; use 0 or 1", quoted_text(cell)));
}

}  // namespace clickmill
