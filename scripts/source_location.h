// For clang-tidy 14 alone. Conda's Abseil names this class, which libstdc++ hides from that clang.
#pragma once

#if !__has_builtin(__builtin_source_location)
namespace std {
struct source_location {
  constexpr unsigned line() const { return 0; }
  constexpr const char* file_name() const { return ""; }
};
}  // namespace std
#endif
