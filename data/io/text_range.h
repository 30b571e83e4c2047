#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/os/file.h"
#include "proto/chunk.pb.h"

namespace clickmill {

// Reads blocks that are ranges of a plain file's bytes. Both ends of a range move on to the next
// start of a row, by a rule that depends on the offset alone, so each row is in one block.
class TextRanges {
 public:
  // Prefetches all the ranges of a chunk, which would otherwise wait for the disk one by one.
  void read_ahead(const pb::Chunk& chunk);
  // The text lasts until the next call. `offset` is set to where it starts.
  std::string_view read(const pb::Layout& layout, const pb::Block& block, uint64_t& offset);

 private:
  const File& file_of(const pb::Layout& layout);
  bool read_more(const pb::Layout& layout, size_t bytes);
  size_t row_start(const pb::Layout& layout, size_t at);

  std::optional<File> file_;
  uint64_t from_ = 0;  // The offset of text_.
  std::string text_;
};

// The line number at byte `offset`. This reads the file up to that byte.
uint64_t line_at(const Path& path, uint64_t offset);

}  // namespace clickmill
