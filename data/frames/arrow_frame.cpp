#include "data/frames/arrow_frame.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace clickmill {
namespace {

bool is_struct(const ArrowSchema& field) { return std::string_view(field.format) == "+s"; }

}  // namespace

ArrowFrame::ArrowFrame(ArrowArrayStream& stream) {
  const auto check = [&](int code) {
    if (code == 0) return;
    const char* cause = stream.get_last_error(&stream);
    throw bad_input("the frame cannot be read: {}", cause != nullptr ? cause : std::strerror(code));
  };
  if (stream.release == nullptr) throw bad_input("the frame's stream has been used up");
  Owned<ArrowSchema> schema;
  check(stream.get_schema(&stream, &schema));
  if (!is_struct(schema)) throw bad_input("this is one column, and not a frame of named columns");
  add_fields(schema, "", {});
  for (;;) {
    ArrowArray& batch = batches_.emplace_back();
    check(stream.get_next(&stream, &batch));
    if (batch.release == nullptr) break;
    ends_.push_back(rows_ += batch.length);
  }
  batches_.pop_back();
  // A column with no value has whatever type its library guessed.
  for (size_t column = 0; column < columns_.size(); ++column) {
    const auto is_empty_in = [&](const ArrowArray& batch) {
      const ArrowArray& own = *batch.children[leaves_[column].path[0]];
      return own.null_count == own.length;
    };
    if (std::ranges::all_of(batches_, is_empty_in)) columns_[column].shape = ColumnShape::kEmpty;
  }
}

void ArrowFrame::add_fields(const ArrowSchema& parent, const std::string& prefix,
                            std::vector<int> path) {
  for (path.push_back(0); path.back() < parent.n_children; ++path.back()) {
    const ArrowSchema& field = *parent.children[path.back()];
    const std::string name = prefix + (field.name != nullptr ? field.name : "");
    if (is_struct(field)) {
      add_fields(field, name + ".", path);
      continue;
    }
    leaves_.push_back({path, cell_reader(field)});
    columns_.push_back({name, leaves_.back().reader ? shape_of(field) : ColumnShape::kUnreadable,
                        holds_durations(field)});
  }
}

void ArrowFrame::read(size_t first, size_t end, const std::vector<bool>& wanted,
                      absl::FunctionRef<void(Cells)> use) const {
  std::vector<size_t> read_columns;
  for (size_t column = 0; column < leaves_.size(); ++column) {
    if (wanted[column] && leaves_[column].reader) read_columns.push_back(column);
  }
  std::vector<Cell> cells(leaves_.size());
  CellStorage storage;
  size_t number = std::ranges::upper_bound(ends_, first) - ends_.begin();
  for (size_t row = first; row < end; ++row) {
    while (row == ends_[number]) ++number;
    const ArrowArray& batch = batches_[number];
    storage.clear();
    for (const size_t column : read_columns) {
      const ArrowArray* array = &batch;
      auto index = static_cast<int64_t>(row + batch.length - ends_[number]);
      bool present = true;  // The fields of a null struct hold anything.
      for (const int child : leaves_[column].path) {
        present = present && !is_null(*array, index);
        index += array->offset;
        array = array->children[child];
      }
      cells[column] = present ? leaves_[column].reader(*array, index, storage) : Cell();
    }
    use(Cells(cells));
  }
}

}  // namespace clickmill
