#include "apps/cli/output.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/find_files.h"
#include "store/manifest.h"

namespace clickmill {
namespace {

void refuse_to_replace_input(const Path& out, const Path& model,
                             const std::vector<std::string>& data) {
  std::vector<Path> inputs = find_files(data);
  inputs.push_back(model / kManifestName);
  for (const auto& piece :
       std::filesystem::directory_iterator(model / read_manifest(model).checkpoint())) {
    inputs.push_back(piece.path());
  }
  for (const Path& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(out, input, absent)) {
      throw bad_input("{}: --out would replace a file that this command reads", out.string());
    }
  }
}

}  // namespace

Output::Output(const std::string& path, const Path& model, const std::vector<std::string>& inputs) {
  if (path.empty() || path == "-" || path == "/dev/stdout") {
    standard_output_.emplace(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "standard output");
    return;
  }
  if (std::filesystem::exists(path)) refuse_to_replace_input(path, model, inputs);
  staged_.emplace(path);
}

}  // namespace clickmill
