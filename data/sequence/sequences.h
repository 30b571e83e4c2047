// Rows as records whose bytes sort by sequence and time, and sorted records as windows.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "data/encode/rows.h"

namespace clickmill {

// What a row is read for.
enum class RowUse : char { kSelected = 's', kHistory = 'h', kOnlyForRepeats = 'r' };

// It borrows the parser.
class RecordMaker {
 public:
  explicit RecordMaker(const RowParser& parser) : parser_(parser) {}

  // `number` is the row's, and settles ties. The record lasts until the next call.
  std::string_view make(const pb::Layout& layout, Cells cells, uint64_t number, RowUse use,
                        bool may_hold_dots = true);

 private:
  const RowParser& parser_;
  Rows rows_;
  std::string record_;
};

uint64_t number_of_record(std::string_view record);
RowUse use_of_record(std::string_view record);

// Takes records in their order, and passes on each window that is more than history, in the form
// that RowParser::unpack() reads. It borrows the schema.
class WindowCutter {
 public:
  using Use = std::function<void(std::string_view window, uint32_t rows)>;

  WindowCutter(const pb::Schema& schema, Use use) : schema_(schema), use_(std::move(use)) {}

  void add(std::string_view record);
  void end_window();

 private:
  const pb::Schema& schema_;
  Use use_;
  std::string sequence_;
  float previous_label_ = kNoLabel;
  std::string window_;
  uint32_t rows_ = 0;
  bool wanted_ = false;
};

}  // namespace clickmill
