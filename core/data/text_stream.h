#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/base/file.h"

struct inflate_state;

namespace clickmill {

// A file's text from its start, whether it is stored plain or as gzip.
class TextStream {
 public:
  explicit TextStream(const Path& path);
  ~TextStream();

  // Appends up to `bytes` more to `text`. False, with nothing appended, at the end.
  bool read(std::string& text, size_t bytes);

  bool compressed() const { return inflater_ != nullptr; }
  uint64_t stored_bytes() const { return stored_bytes_; }
  uint64_t stored_bytes_read() const;

 private:
  size_t inflate(std::span<char> text);

  File file_;
  uint64_t stored_bytes_;
  uint64_t offset_ = 0;
  std::unique_ptr<inflate_state> inflater_;
  std::string input_;
};

// `text` as one gzip member. Members may be joined into a file.
std::string gzip(std::string_view text);

}  // namespace clickmill
