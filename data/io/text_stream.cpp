#include "data/io/text_stream.h"

#include <optional>
#include <vector>

#include <isa-l.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/os/pages.h"
#include "base/os/piped_input.h"
#include "data/text/records.h"

namespace clickmill {
namespace {

constexpr size_t kStoredPiece = 64 << 10;

// A file's bytes as stored. If the file is the start of a pipe, the rest of the pipe follows.
class PlainText : public TextStream {
 public:
  explicit PlainText(File file) : file_(std::move(file)) {}

  uint64_t stored_bytes_read() const override { return offset_; }

  void resume(const pb::RestartPoint& point, uint64_t stop) override {
    offset_ = point.stored_offset();
    stop_ = stop;
  }
  void pause(pb::RestartPoint& point) const override { point.set_stored_offset(offset_); }

  size_t read_some(std::span<char> room) override {
    room = room.first(std::min<uint64_t>(room.size(), stop_ - offset_));
    size_t count = rest_ ? 0 : file_.read(offset_, room);
    if (count == 0 && has_piped_rest(file_.path())) {
      if (!rest_) rest_.emplace(take_piped_rest(file_.path()));
      count = rest_->read_next(room);
    }
    offset_ += count;
    return count;
  }

 private:
  File file_;
  std::optional<File> rest_;
  uint64_t offset_ = 0;
  uint64_t stop_ = UINT64_MAX;
};

// Any number of whole members, as after `cat a.gz b.gz`.
class CompressedText : public TextStream {
 public:
  explicit CompressedText(File file) : stored_(std::move(file)), piece_(kStoredPiece, '\0') {}

  uint64_t stored_bytes_read() const override {
    return stored_.stored_bytes_read() - input_.size();
  }

  void resume(const pb::RestartPoint& point, uint64_t stop) override {
    stored_.resume(point, UINT64_MAX);
    stop_ = stop;
    between_members_ = point.decoder().empty();
    if (!between_members_) set_state(point.decoder());
  }
  void pause(pb::RestartPoint& point) const override {
    point.set_stored_offset(stored_bytes_read());
    point.set_decoder(between_members_ ? "" : state());
  }

 protected:
  // A decoder that can pause inside a member overrides these three.
  virtual bool pauses_anywhere() const { return false; }
  virtual std::string state() const { return {}; }
  virtual void set_state(const std::string& /*state*/) {}

  // Decodes from `input` into `room`, and advances both. Returns true if that ended a member.
  virtual bool decode(std::span<char>& input, std::span<char>& room) = 0;

 private:
  size_t read_some(std::span<char> room) override {
    const size_t bytes = room.size();
    while (room.size() == bytes) {
      if (stored_bytes_read() >= stop_ &&
          (between_members_ || (pauses_anywhere() && input_.empty())))
        break;
      if (between_members_) find_member();
      if (input_.empty()) input_ = std::span(piece_).first(stored_.read_some(piece_));
      const bool ended = input_.empty();
      if (ended && between_members_) break;
      between_members_ = decode(input_, room);
      if (ended && !between_members_ && room.size() == bytes)
        throw CellError(0, fmt::format("the {} data is cut short here", compression()));
    }
    return bytes - room.size();
  }

  // Passes over the zeros that tapes and some tools pad a file with. Then it reads well ahead,
  // since ISA-L fails on a header whose checksum is cut between two calls.
  void find_member() {
    for (size_t count = 1; count > 0;) {
      while (!input_.empty() && input_[0] == 0) input_ = input_.subspan(1);
      if (input_.size() >= piece_.size() / 2) return;
      const size_t left = input_.size();
      std::ranges::copy(input_, piece_.begin());
      count = stored_.read_some(std::span(piece_).subspan(left));
      input_ = std::span(piece_).first(left + count);
    }
  }

  PlainText stored_;
  std::string piece_;
  std::span<char> input_;
  bool between_members_ = true;
  uint64_t stop_ = UINT64_MAX;
};

class GzipText : public CompressedText {
 public:
  explicit GzipText(File file) : CompressedText(std::move(file)) { isal_inflate_init(&state_); }

  std::string_view compression() const override { return "gzip"; }

 private:
  bool decode(std::span<char>& input, std::span<char>& room) override {
    if (state_.block_state == ISAL_BLOCK_FINISH) isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP;
    state_.next_in = reinterpret_cast<uint8_t*>(input.data());
    state_.avail_in = input.size();
    state_.next_out = reinterpret_cast<uint8_t*>(room.data());
    state_.avail_out = room.size();
    if (isal_inflate(&state_) < 0) throw CellError(0, "the gzip data is damaged, here or before");
    input = input.last(state_.avail_in);
    room = room.last(state_.avail_out);
    return state_.block_state == ISAL_BLOCK_FINISH;
  }

  // ISA-L's whole state is this one public struct, which points only at the input and the output.
  // It holds the last 32 KiB of text, the Huffman tables, and the checksum so far.
  bool pauses_anywhere() const override { return true; }
  std::string state() const override {
    const auto saved = std::make_unique<inflate_state>(state_);
    saved->next_in = saved->next_out = nullptr;
    std::ranges::fill(std::span(saved->tmp_out_buffer).subspan(saved->tmp_out_valid), 0);
    return std::string(bytes_of(std::span(saved.get(), 1)));
  }
  void set_state(const std::string& state) override {
    state.copy(reinterpret_cast<char*>(&state_), sizeof(state_));
  }

  inflate_state state_{};
};

class ZstdText : public CompressedText {
 public:
  explicit ZstdText(File file) : CompressedText(std::move(file)) {
    // As `zstd --long=31` needs. Only what a file's own window takes is allocated.
    ZSTD_DCtx_setParameter(state_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  std::string_view compression() const override { return "zstd"; }

 private:
  bool decode(std::span<char>& input, std::span<char>& room) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const size_t wanted = ZSTD_decompressStream(state_.get(), &out, &in);
    if (ZSTD_isError(wanted) != 0) {
      throw CellError(0, fmt::format("the zstd data cannot be read, here or before: {}",
                                     ZSTD_getErrorName(wanted)));
    }
    input = input.subspan(in.pos);
    room = room.subspan(out.pos);
    return wanted == 0;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::unique_ptr<TextStream> TextStream::open(const pb::Layout& layout) {
  File file = File::open(layout.full_path());
  std::string start(sizeof(uint32_t), '\0');
  file.read(0, start);
  const auto magic = read_at<uint32_t>(start.data(), 0);
  if (start.starts_with("\x1f\x8b")) return std::make_unique<GzipText>(std::move(file));
  if (magic == ZSTD_MAGICNUMBER ||
      (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
    return std::make_unique<ZstdText>(std::move(file));
  }
  return std::make_unique<PlainText>(std::move(file));
}

std::optional<uint64_t> longest_frame(const pb::Layout& layout) {
  constexpr size_t kLongest = 4 << 20;
  if (TextStream::open(layout)->compression() != "zstd") return 0;
  if (layout.stored_bytes() <= kLongest) return layout.stored_bytes();
  const Pages file(File::open(layout.full_path()));
  uint64_t longest = 0;
  for (size_t at = 0; at < std::min(file.bytes().size(), 2 * kLongest);) {
    const std::string_view next = file.bytes().substr(at, kLongest);
    const size_t length = ZSTD_findFrameCompressedSize(next.data(), next.size());
    if (ZSTD_isError(length) != 0) return std::nullopt;
    longest = std::max<uint64_t>(longest, length);
    at += length;
  }
  return longest;
}

uint64_t decoder_version() {
  return hash_of(ISAL_MAJOR_VERSION, ISAL_MINOR_VERSION, ISAL_PATCH_VERSION, sizeof(inflate_state));
}

bool TextStream::read(std::string& text, size_t bytes) {
  const size_t before = text.size();
  size_t end = before;
  text.resize(before + bytes);
  try {
    for (size_t count = 1; count > 0 && end < text.size(); end += count)
      count = read_some(std::span(text).subspan(end));
  } catch (const CellError&) {
    text.resize(end);
    throw;
  }
  text.resize(end);
  return end > before;
}

}  // namespace clickmill
