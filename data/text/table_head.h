// Detects the separator, header and title lines of delimited text from its first lines.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/data_settings.h"
#include "data/text/records.h"

namespace clickmill {

// What a model, or an earlier file of the same dataset, suggests about a file.
struct Expected {
  std::vector<std::string> names;  // A line that has one of them is the header.
  bool headerless = false;
  char decimal_comma_separator = 0;  // The separator of the files that had decimal commas.
  bool sparse = false;               // Whether they were libsvm or libffm.
  bool delimited = false;            // Whether they were headerless text, however much like libsvm.
};

struct TableHead {
  Dialect dialect;
  int titles = 0;                  // Non-blank lines above the table.
  size_t first_byte = 0;           // Of the table.
  size_t first_row = 0;            // The byte at which its rows start.
  std::vector<std::string> names;  // Empty if there is no header, except in Criteo's layout.
  size_t width = 0;
  bool numbered_names = false;  // The header is 0, 1, 2, as pandas names columns that have no name.
  // The columns that could be a label, each with how many of its first cells show that.
  std::map<int, int> label_like;
  std::vector<int> decimal_commas;  // The columns that may hold numbers such as 3,5.
  bool multiline = false;
};

// `text` starts a file, after any byte-order mark, and is not blank. Its last line may be cut. A
// fault in the table's first record throws a CellError, and leaves `first_byte` set.
void read_table_head(std::string_view text, const DataSettings& settings, const Expected& expected,
                     TableHead& head);

// I1 to I13, and C1 to C26.
std::vector<std::string> criteo_fields();
inline constexpr size_t kCriteoCounts = 13;

}  // namespace clickmill
