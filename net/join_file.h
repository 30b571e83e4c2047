// What a role needs to join a job. While the job runs, its output folder has a copy that only the
// job's owner can read.
#pragma once

#include <string>
#include <vector>

#include "base/os/file.h"

namespace clickmill {

inline constexpr const char* kSecretVariable = "CLICKMILL_SECRET";

struct JoinInfo {
  std::string secret;
  std::vector<std::string> addresses;  // Any of them may be the one that reaches the scheduler.

  bool operator==(const JoinInfo&) const = default;
};

inline Path join_file_path(const Path& out) { return out / "clickmill.join"; }

std::string secret_from_environment();

// `join` is a job's output folder, or addresses with commas between them. A folder in which no job
// runs yet gives no addresses.
JoinInfo find_join_info(const std::string& join);

// Writes the join file into the output folder `out`, and removes it on destruction.
class JoinFile {
 public:
  JoinFile(const Path& out, const JoinInfo& join_info);
  JoinFile(const JoinFile&) = delete;
  JoinFile& operator=(const JoinFile&) = delete;
  ~JoinFile();

 private:
  Path path_;
};

}  // namespace clickmill
