#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clickmill {

// A user's text, safe to show in a one-line message: quoted, escaped and cut short.
std::string quoted_text(std::string_view text);

// `text` with control characters escaped, so that it cannot break a line or drive a terminal.
std::string printable(std::string_view text);

// These two treat `text` as UTF-8. Text that is cut short ends in "...".
size_t count_letters(std::string_view text);
std::string shortened(std::string_view text, size_t most_bytes);

// 1234567 as "1,234,567".
std::string with_commas(uint64_t number);

// 1 "row" or 2 "rows".
std::string count_of(uint64_t number, std::string_view noun);

// The whole of `text` as a finite number.
std::optional<double> parse_number(std::string_view text);

// "40GiB", "1.5 GB" or, as Slurm and Kubernetes write them, "512M" and "2Gi".
std::optional<uint64_t> parse_size(std::string_view text);

// "1.5 GiB"
std::string size_text(uint64_t bytes);

// "4.2 s", "3 min 05 s" or "2 h 10 min".
std::string duration_text(double seconds);

// "; did you mean X?" for the closest of `known`, or nothing if none is close.
std::string suggestion(std::string_view wrong, const std::vector<std::string>& known);

// Writes to standard error. A failed write is ignored, since it is no reason to end a job.
void tell_user(std::string_view text);

}  // namespace clickmill
