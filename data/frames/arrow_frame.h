#pragma once

#include <deque>
#include <memory>

#include "data/frames/arrow_cells.h"
#include "data/frames/frame.h"

namespace clickmill {

// A pandas, Polars or Arrow frame, as Arrow's C stream interface gives it. Nothing is copied, and
// its columns and cells are those that a Parquet file of it would have.
class ArrowFrame final : public Frame {
 public:
  // Takes every batch of the stream, and leaves the stream to the caller to release.
  explicit ArrowFrame(ArrowArrayStream& stream);

  void read(size_t first, size_t end, const std::vector<bool>& wanted,
            absl::FunctionRef<void(Cells)> use) const override;

 private:
  template <class Struct>
  struct Owned : Struct {
    Owned() : Struct{} {}
    Owned(const Owned&) = delete;
    ~Owned() {
      if (this->release != nullptr) this->release(this);
    }
  };
  struct Leaf {
    std::vector<int> path;  // Of children, from the batch down through any structs.
    CellReader reader;      // Empty if it is unreadable.
  };

  void add_fields(const ArrowSchema& parent, const std::string& prefix, std::vector<int> path);

  std::vector<Leaf> leaves_;  // One for each column.
  std::deque<Owned<ArrowArray>> batches_;
  std::vector<size_t> ends_;  // For each batch, the rows up to its end.
};

}  // namespace clickmill
