// The log file of one role (scheduler, server or worker): its glog messages and any crash trace.
#pragma once

#include <string>
#include <string_view>

#include "base/os/file.h"

namespace clickmill {

inline Path log_folder(const Path& out) { return out / "logs"; }
inline Path log_file(const Path& out, const std::string& role) {
  return log_folder(out) / (role + ".log");
}

// Call this once, before any thread starts. Lines are buffered until there is a file for them.
void start_role_log();
// Sets the log file. Its folder may be created later, so that a job which never starts leaves
// nothing behind.
void keep_role_log_in(const Path& file);

// Returns false on failure, since a log that cannot be written is no reason to stop a job.
bool append_to_log(const Path& file, std::string_view text);
std::string last_lines_of(const Path& file);

}  // namespace clickmill
