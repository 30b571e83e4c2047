#include "store/row_source.h"

#include <algorithm>
#include <optional>

#include "base/bytes.h"

namespace clickmill {
namespace {

template <class Visit>
void for_each_absent(const KeySet& keys, std::span<const uint8_t> found, const Visit& visit) {
  for (int f = 0; f < keys.fields(); ++f) {
    const size_t oov = keys.field_starts[f];
    const size_t end = keys.field_starts[f + 1];
    // Which keys are absent is unpredictable, so they are listed without a branch.
    constexpr size_t kAtOnce = 256;
    for (size_t first = oov + 1; first < end; first += kAtOnce) {
      uint32_t absent[kAtOnce];
      size_t count = 0;
      for (size_t key = first; key < std::min(end, first + kAtOnce); ++key) {
        absent[count] = key;
        count += found[key] == 0 ? 1 : 0;
      }
      for (size_t i = 0; i < count; ++i) visit(absent[i], oov);
    }
  }
}

class MappedRows : public RowSource {
 public:
  explicit MappedRows(MappedTables tables) : tables_(std::move(tables)) {}

  void request(std::span<const KeySet> /*keys*/) override {}

  void receive(std::span<const KeySet> keys, std::span<KeyRows> rows) override {
    for (int table = 0; table < std::ssize(keys); ++table) read(table, keys[table], rows[table]);
  }

 private:
  void read(int table, const KeySet& keys, KeyRows& rows) {
    const int dim = tables_.checkpoint().dim(table);
    rows.resize(keys.keys.size(), dim);
    found_.resize(keys.keys.size());
    tables_.find(table, keys.keys.data(), keys.keys.size(), [&](size_t i, const float* row) {
      found_[i] = row != nullptr ? 1 : 0;
      if (row != nullptr) rows.set(i, dim, row);
    });
    share_oov_rows(keys, found_, dim, rows);
  }

  MappedTables tables_;
  std::vector<uint8_t> found_;
};

}  // namespace

std::unique_ptr<RowSource> map_rows(MappedTables tables) {
  return std::make_unique<MappedRows>(std::move(tables));
}

void share_oov_rows(const KeySet& keys, std::span<const uint8_t> found, int dim, KeyRows& rows) {
  rows.found.assign(found.begin(), found.end());
  float* embeddings = rows.embeddings.data();
  for_each_absent(keys, found, [&](size_t key, size_t oov) {
    copy_floats(embeddings + key * dim, embeddings + oov * dim, dim);
    rows.linear_weights[key] = rows.linear_weights[oov];
  });
}

void sum_into_oov_rows(const KeySet& keys, std::span<const uint8_t> found, int dim,
                       KeyRows& gradients) {
  float* embeddings = gradients.embeddings.data();
  for_each_absent(keys, found, [&](size_t key, size_t oov) {
    add_scaled_floats(embeddings + oov * dim, embeddings + key * dim, dim, 1);
    gradients.linear_weights[oov] += gradients.linear_weights[key];
  });
}

}  // namespace clickmill
