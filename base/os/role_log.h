// A role's own log: what glog is given, and the trace of a crash.
#pragma once

#include <string>
#include <string_view>

#include "base/os/file.h"

namespace clickmill {

inline Path log_folder(const Path& out) { return out / "logs"; }
inline Path log_file(const Path& out, const std::string& role) {
  return log_folder(out) / (role + ".log");
}

// Call it once, before any thread starts. Lines are held until there is a file for them.
void start_role_log();
// The file's folder may be made later, so that a job which never starts leaves nothing behind.
void keep_role_log_in(const Path& file);

// A log that cannot be written is no reason to stop a job, so this only says whether it was.
bool append_to_log(const Path& file, std::string_view text);
std::string last_lines_of(const Path& file);

}  // namespace clickmill
