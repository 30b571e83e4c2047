// Groups rows into sequences. Each row becomes a record, a byte string that sorts by sequence key
// and then by time. The sorted records are cut into windows of at most sequence.window rows.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "data/encode/rows.h"

namespace clickmill {

// Why a row is read: to be trained on or scored, as history for later rows, or only to find its
// duplicates.
enum class RowUse : char { kSelected = 's', kHistory = 'h', kOnlyForRepeats = 'r' };

// Turns rows into sortable records. It borrows the parser.
class RecordMaker {
 public:
  explicit RecordMaker(const RowParser& parser) : parser_(parser) {}

  // `number` is the row's number in the files, and breaks ties. The record lasts until the next
  // call.
  std::string_view make(const pb::Layout& layout, Cells cells, uint64_t number, RowUse use);

 private:
  const RowParser& parser_;
  Rows rows_;
  std::string record_;
};

uint64_t number_of_record(std::string_view record);
void add_to_number(char* record, uint64_t rows);
RowUse use_of_record(std::string_view record);

// Cuts sorted records into windows, in the form that RowParser::unpack() reads. A window whose rows
// are all history is dropped. It borrows the signature.
class WindowCutter {
 public:
  using Use = std::function<void(std::string_view window, uint32_t rows)>;

  WindowCutter(const pb::ModelSignature& signature, Use use)
      : signature_(signature), use_(std::move(use)) {}

  void add(std::string_view record);
  void end_window();

 private:
  const pb::ModelSignature& signature_;
  Use use_;
  std::string sequence_;
  float previous_label_ = kNoLabel;
  std::string window_;
  uint32_t rows_ = 0;
  bool wanted_ = false;
};

}  // namespace clickmill
