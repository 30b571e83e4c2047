#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/os/file.h"
#include "proto/chunk.pb.h"

namespace clickmill {

// A file's text from its start, however it is stored: plain, or as gzip or zstd.
class TextStream {
 public:
  // The layout needs only its path.
  static std::unique_ptr<TextStream> open(const pb::Layout& layout);
  virtual ~TextStream() = default;

  // Appends up to `bytes` more to `text`. False, with nothing appended, at the end. Damage throws a
  // CellError, and leaves in `text` what came before it.
  bool read(std::string& text, size_t bytes);

  // Empty for plain text.
  virtual std::string_view compression() const { return {}; }
  virtual uint64_t stored_bytes_read() const = 0;

  // Goes on from where pause() left another stream of the same file. The text then ends at the
  // first place where this stream can pause, at or after the stored offset `stop`.
  virtual void resume(const pb::RestartPoint& point, uint64_t stop) = 0;
  virtual void pause(pb::RestartPoint& point) const = 0;

 private:
  // Fills part of `room` and returns the number of bytes, which is 0 only at the end.
  virtual size_t read_some(std::span<char> room) = 0;
};

// Streams can only pause between the frames of zstd. Returns a bound on the stored bytes of a frame
// near the start of the file, 0 if the file is not zstd, or nothing if a frame is over 4 MiB.
std::optional<uint64_t> longest_frame(const pb::Layout& layout);

// Changes if the state that pause() saves may mean something else.
uint64_t decoder_version();

}  // namespace clickmill
