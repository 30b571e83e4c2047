// Which cells of a column are the same name. Tools write one value in several ways, and the same
// text can be a value in one column and a gap in another, so the training rows settle it.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "data/cells/formatting.h"
#include "proto/signature.pb.h"

namespace clickmill {

// The text whose hash is a name's key, which may be in `buffer`. Saved models depend on these
// rules.
std::string_view usual_spelling(std::string_view name, const pb::ColumnForm& form, Text& buffer);

// Such as 1.23457E+15, which is what a spreadsheet leaves of any long number near that.
bool is_rounded_by_spreadsheet(std::string_view cell);

// Finds the form of a column from a sample of its cells.
class FormSampler {
 public:
  // `as_name` is false if the column is known to hold something else.
  void see(std::string_view cell, bool missing, bool as_name);
  // A number with a fraction stays a name of its own if a setting or a preset has `declared` the
  // column's kind.
  pb::ColumnForm form(bool declared) const;

 private:
  static constexpr size_t kFewNumbers = 32;
  static constexpr int64_t kCellsForLabels = 2000;

  void see_name(std::string_view cell);
  void add_named_markers(pb::ColumnForm& form) const;

  int64_t cells_ = 0;
  int64_t missing_ = 0;
  int64_t label_like_ = 0;
  std::set<std::string, std::less<>> markers_;  // The ways in which missing cells were written.
  int64_t numbers_ = 0;
  int64_t texts_ = 0;
  int64_t codes_ = 0;  // Texts such as US or APAC.
  bool fractions_ = false;
  bool separators_ = false;
  std::set<double> distinct_;  // Up to kFewNumbers.
  bool padded_ = false;
  size_t shortest_ = SIZE_MAX;
  size_t longest_ = 0;
};

}  // namespace clickmill
