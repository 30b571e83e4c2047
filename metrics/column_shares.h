// How often each column is unseen or missing in some rows, beside how often it was in training.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "metrics/tallies.h"

namespace clickmill {

struct ColumnShares {
  struct Shares {
    double unseen;
    double missing;
  };

  std::string column;
  Shares scored;
  std::optional<Shares> training;  // A model of format 1 or 2 does not have them.

  // Whether either share is plainly not that of training.
  bool changed() const;
};

std::vector<ColumnShares> column_shares(const CountsByColumn& scored,
                                        const CountsByColumn& training);

// As a table of text, with a heading.
std::vector<std::vector<std::string>> shares_table(const std::vector<ColumnShares>& columns);

// "user: 31.0% unseen and 0.0% missing; in training 4.2% and 0.0%"
std::string describe(const ColumnShares& column);

}  // namespace clickmill
