// The words and limits by which cells are read. Saved models depend on them, and the export's
// script is given these same ones. A word that counts in any letter case is in lower case.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace clickmill::rules {

template <size_t count>
using Words = std::array<std::string_view, count>;

// A missing cell, in any column.
inline constexpr Words<3> kMissingMarkers = {"", "NA", "\\N"};
inline constexpr Words<2> kMissingMarkersAnyCase = {"nan", "null"};
inline constexpr size_t kLongestMarker = 4;
// Among numbers or times, these too can only mean that.
inline constexpr Words<2> kAbsentWords = {"#N/A", "None"};
inline constexpr Words<1> kAbsentWordsAnyCase = {"n/a"};
inline constexpr std::string_view kUnknownLabel = "?";

inline constexpr Words<1> kTrueWords = {"true"};
inline constexpr Words<1> kFalseWords = {"false"};
inline constexpr Words<3> kYesWords = {"t", "y", "yes"};
inline constexpr Words<3> kNoWords = {"f", "n", "no"};

// From here up, a spreadsheet shows a number as 1.23457E+11.
inline constexpr double kLeastRoundedId = 1e11;

inline constexpr Words<12> kMonthNames = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};
inline constexpr int kTwoDigitYearPivot = 69;  // The first that is of the 1900s.
inline constexpr int kEarliestYear = 1900;
inline constexpr int kLatestYear = 2099;
inline constexpr double kEarliestUnixTime = 1e8;  // Below it, a number is more likely YYYYMMDD.
inline constexpr double kLatestUnixTime = 7.3e9;
inline constexpr std::array<double, 2> kNeverTimes = {0, -1};

inline constexpr std::string_view kItemEdges = " '\"";  // Around an item of a list in brackets.
inline constexpr uint32_t kMostListItems = 100'000;
inline constexpr std::string_view kVectorSeparators = ",;|\x1f";
inline constexpr std::string_view kVectorSpaces = " \n\r";

}  // namespace clickmill::rules
