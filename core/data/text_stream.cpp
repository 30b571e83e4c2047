#include "core/data/text_stream.h"

#include <vector>

#include <glog/logging.h>
#include <isa-l/igzip_lib.h>

#include "core/base/error.h"

namespace clickmill {
namespace {

// Opening a named pipe would wait for its writer, so the kind of file is checked first.
File open_log_file(const Path& path) {
  if (std::filesystem::is_directory(path)) {
    throw bad_input("{0}: is a folder; name its files, such as '{1}'", path.string(),
                    (path / "*").string());
  }
  if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
    throw bad_input("{}: is a pipe or a device; save the log to a file first", path.string());
  }
  return File::open(path);
}

}  // namespace

TextStream::TextStream(const Path& path) : file_(open_log_file(path)), stored_bytes_(file_.size()) {
  std::string magic(2, '\0');
  file_.read(0, magic);
  if (magic != "\x1f\x8b") return;
  inflater_ = std::make_unique<inflate_state>();
  isal_inflate_init(inflater_.get());
  inflater_->crc_flag = ISAL_GZIP;
  input_.resize(64 << 10);
}

TextStream::~TextStream() = default;

uint64_t TextStream::stored_bytes_read() const {
  return offset_ - (compressed() ? inflater_->avail_in : 0);
}

bool TextStream::read(std::string& text, size_t bytes) {
  const size_t before = text.size();
  text.resize(before + bytes);
  const std::span room(text.data() + before, bytes);
  const size_t count = compressed() ? inflate(room) : file_.read(offset_, room);
  if (!compressed()) offset_ += count;
  text.resize(before + count);
  return count > 0;
}

size_t TextStream::inflate(std::span<char> text) {
  inflate_state& state = *inflater_;
  state.next_out = reinterpret_cast<uint8_t*>(text.data());
  state.avail_out = text.size();
  while (state.avail_out > 0) {
    if (state.avail_in == 0) {
      state.next_in = reinterpret_cast<uint8_t*>(input_.data());
      state.avail_in = file_.read(offset_, input_);
      offset_ += state.avail_in;
    }
    const bool input_ended = state.avail_in == 0;
    if (state.block_state == ISAL_BLOCK_FINISH) {
      if (input_ended) break;
      isal_inflate_reset(&state);  // Another member follows, as after `cat a.gz b.gz`.
      state.crc_flag = ISAL_GZIP;
    }
    const uint32_t room = state.avail_out;
    if (isal_inflate(&state) < 0) {
      throw bad_input("{}: the gzip data is damaged", file_.path().string());
    }
    if (input_ended && state.avail_out == room && state.block_state != ISAL_BLOCK_FINISH) {
      throw bad_input("{}: the gzip data is cut short", file_.path().string());
    }
  }
  return text.size() - state.avail_out;
}

std::string gzip(std::string_view text) {
  std::vector<uint8_t> workspace(ISAL_DEF_LVL2_DEFAULT);
  std::string member(text.size() + text.size() / 8 + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->level = 2;
  stream->level_buf = workspace.data();
  stream->level_buf_size = workspace.size();
  stream->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  stream->avail_in = text.size();
  stream->next_out = reinterpret_cast<uint8_t*>(member.data());
  stream->avail_out = member.size();
  CHECK_EQ(isal_deflate_stateless(stream.get()), COMP_OK);
  member.resize(stream->total_out);
  return member;
}

}  // namespace clickmill
