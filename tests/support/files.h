#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/os/file.h"

namespace clickmill {

using Words = std::vector<std::string>;

inline Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Path write_file(const Path& path, std::string_view bytes);
std::string read_file(const Path& path);
// Every file below `folder`, by relative path, with its bytes.
std::map<std::string, std::string> files_in(const Path& folder);

// Sees what is made in a folder from now on.
class FolderWatch {
 public:
  explicit FolderWatch(const Path& folder);
  // Throws unless an entry whose name begins with `start` appears within a minute.
  void wait_for_new(std::string_view start);

 private:
  File events_;
};

std::vector<std::string> lines_of(std::string_view text);
std::vector<double> numbers_in(std::string_view text);

// The message with which `work` refuses its input, or else what it did instead.
std::string refusal_of(const std::function<void()>& work);

}  // namespace clickmill
