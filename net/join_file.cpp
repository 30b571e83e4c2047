#include "net/join_file.h"

#include <cstdlib>
#include <fstream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text/text.h"

namespace clickmill {

std::string secret_from_environment() {
  const char* secret = std::getenv(kSecretVariable);
  return secret == nullptr ? "" : std::string(absl::StripAsciiWhitespace(secret));
}

JoinInfo find_join_info(const std::string& join) {
  JoinInfo join_info;
  const size_t colon = join.rfind(':');
  const bool has_port = colon != std::string::npos && parse_number(join.substr(colon + 1)) &&
                        join.find('/') == std::string::npos;
  if (join.starts_with("ipc://")) return {"", {join}};
  if (join.starts_with("tcp://") || has_port) {
    join_info.secret = secret_from_environment();
    if (join_info.secret.empty()) {
      throw bad_input("--join {} needs the job's secret in {}; or give the job's --out folder",
                      join, kSecretVariable);
    }
    join_info.addresses = absl::StrSplit(has_port ? "tcp://" + join : join, ',');
    return join_info;
  }
  const Path path = join_file_path(join);
  std::ifstream lines(path);
  if (!lines && errno != ENOENT) throw bad_input("{}: {}", path.string(), errno_text());
  std::getline(lines, join_info.secret);
  // A line without its end is still being written.
  for (std::string line; std::getline(lines, line) && !lines.eof();)
    join_info.addresses.push_back(line);
  return join_info;
}

JoinFile::JoinFile(const Path& out, const JoinInfo& join_info) : path_(join_file_path(out)) {
  ::unlink(path_.c_str());
  File::create(path_, 0600)
      .write(fmt::format("{}\n{}\n", join_info.secret, fmt::join(join_info.addresses, "\n")));
}

JoinFile::~JoinFile() { ::unlink(path_.c_str()); }

}  // namespace clickmill
