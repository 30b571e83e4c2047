#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "proto/chunk.pb.h"

namespace clickmill {

struct BlockOptions {
  int64_t rows = 1;
  double bytes_per_row = 256;    // A guess, for files that are cut without being read.
  std::optional<uint64_t> seed;  // Without one, blocks come in the file's order.
};

// About how many bytes a block stands for.
inline uint64_t bytes_in(const pb::Block& block) {
  return block.contents().empty() ? block.end() - block.begin() : block.contents().size();
}

struct CountedBlock {
  pb::Block block;
  double rows = 0;  // Exact for a block that carries its rows.
};

// Cuts one file into blocks (runs of whole rows), so that each row is in exactly one block. It
// borrows the layout.
class BlockSource {
 public:
  static std::unique_ptr<BlockSource> open(const pb::Layout& layout, const BlockOptions& options);
  virtual ~BlockSource() = default;

  virtual std::optional<CountedBlock> next() = 0;
  // How much of the file has been given out, from 0 to 1.
  virtual double share_done() const = 0;
};

}  // namespace clickmill
