#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/os/file.h"

namespace clickmill {

// The output of a command that reads a model and some files: `--out`, written atomically, or else
// standard output. It refuses to replace anything that the command reads.
class Output {
 public:
  Output(const std::string& path, const Path& model, const std::vector<std::string>& inputs);

  File& file() { return staged_ ? staged_->file() : *standard_output_; }
  void commit() {
    if (staged_) staged_->commit();
  }

 private:
  std::optional<AtomicFile> staged_;
  std::optional<File> standard_output_;
};

}  // namespace clickmill
