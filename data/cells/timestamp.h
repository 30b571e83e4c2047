#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "data/cells/cell.h"

namespace clickmill {

// A point in time, or any number that orders rows. A date cannot be compared with a number.
struct Timestamp {
  bool is_date = false;
  double value = 0;  // For a date, whole seconds since 1970.
  int64_t fine = 0;  // What a double cannot hold: a date's nanoseconds, or a long number's digits.

  bool operator==(const Timestamp&) const = default;
  bool operator<(const Timestamp& other) const {
    return std::pair(value, fine) < std::pair(other.value, other.fine);
  }
};

// Parses a number, or a date that starts with its year, with any time of day, AM or PM, and UTC
// offset. Returns nullopt for all else: 01/02/2024 could be in January or February.
std::optional<Timestamp> parse_timestamp(Cell cell);

struct Hour {
  unsigned weekday;
  unsigned of_day;
};

// YYMMDDHH, or with all four digits of the year.
std::optional<Hour> parse_hour(Cell cell);
// The UTC weekday and hour of a date, or of a Unix time from 1973 to 2200 in seconds, milli-,
// micro- or nanoseconds.
std::optional<Hour> hour_of_time(Cell cell);

}  // namespace clickmill
