#pragma once

#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>  // Has fmt::join, from fmt 11 on.

namespace clickmill {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitSignalBase = 128;

// A failure that the user is told about in one line, and the exit code that goes with it.
class Error : public std::runtime_error {
 public:
  Error(int exit_code, const std::string& message)
      : std::runtime_error(message), exit_code_(exit_code) {}

  int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

// Wrong usage, settings or input: something that the user can put right.
template <class... Args>
Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {kExitBadInput, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error failure(fmt::format_string<Args...> format, Args&&... args) {
  return {kExitFailure, fmt::format(format, std::forward<Args>(args)...)};
}

// The error message of an interrupted job starts with this if the job had time to save.
inline constexpr std::string_view kInterruptedAt = "interrupted at ";

inline Error interruption(int signal = SIGTERM) {
  return {kExitSignalBase + signal, "interrupted"};
}

inline std::string errno_text() { return std::generic_category().message(errno); }

inline int exit_code_of(const std::exception& error) {
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours != nullptr ? ours->exit_code() : kExitFailure;
}

}  // namespace clickmill
