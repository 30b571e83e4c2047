// Random tables, and the many ways to save one.
#pragma once

#include "base/random.h"
#include "tests/support/files.h"

namespace clickmill {

// Its first row is the names: label, id, price, note, tags, time and member. An empty cell is
// missing.
using TextTable = std::vector<Words>;

TextTable random_table(size_t rows, Random& random);

// Tab-separated, with no more quotes than it needs.
std::string clean_form(const TextTable& table);

struct SavedForm {
  Words paths;
  bool has_header;
  std::string description;
};

// Saves the table as one to three files in `folder`.
SavedForm save_in_random_form(const TextTable& table, const Path& folder, Random& random);

std::string zstd(std::string_view text);

}  // namespace clickmill
