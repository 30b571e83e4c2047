#pragma once

#include <string>
#include <vector>

namespace clickmill {

// It stays the same program even if its file is replaced while a job runs.
inline constexpr const char* kThisProgram = "/proc/self/exe";

// As exec takes them. They point into `strings`.
std::vector<char*> pointers_to(std::vector<std::string>& strings);

// Runs this program again from its start, as the same process with the same arguments.
[[noreturn]] void replace_process();

// A role takes these signals when it is ready to. Call it before any thread starts.
void block_role_signals();

// Many peers take more sockets than the usual soft limit.
void raise_file_limit();

}  // namespace clickmill
