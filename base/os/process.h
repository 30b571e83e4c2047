#pragma once

#include <string>
#include <vector>

namespace clickmill {

// This path names the running program even if its file is replaced during a job.
inline constexpr const char* kThisProgram = "/proc/self/exe";

// An argv or envp array for exec. The pointers point into `strings`.
std::vector<char*> pointers_to(std::vector<std::string>& strings);

// Runs this program again from its start, as the same process with the same arguments.
[[noreturn]] void replace_process();

// Blocks the signals that a role polls for when it is ready to handle them. Call this before any
// thread starts.
void block_role_signals();

// Raises the limit on open files: a job with many peers needs more sockets than the usual soft
// limit allows.
void raise_file_limit();

}  // namespace clickmill
