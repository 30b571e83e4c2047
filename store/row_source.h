#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/keys.h"
#include "store/shard_view.h"

namespace clickmill {

// Where a scorer gets its table rows. Reading changes nothing. A key with no row takes its field's
// out-of-vocabulary (OOV) row.
class RowSource {
 public:
  virtual ~RowSource() = default;

  // Starts a read of each table's keys. Several may be under way, and receive() ends them in the
  // same order.
  virtual void request(std::span<const KeySet> keys) = 0;
  virtual void receive(std::span<const KeySet> keys, std::span<KeyRows> rows) = 0;
};

// The rows of a saved model, used where they are mapped: only what is read is loaded.
std::unique_ptr<RowSource> map_rows(MappedTables tables);

// Copies each field's OOV row to those of its keys that were not found.
void share_oov_rows(const KeySet& keys, std::span<const uint8_t> found, int dim, KeyRows& rows);

// The backward pass of share_oov_rows(): adds those keys' gradients to the OOV row's.
void sum_into_oov_rows(const KeySet& keys, std::span<const uint8_t> found, int dim,
                       KeyRows& gradients);

}  // namespace clickmill
