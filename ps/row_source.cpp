#include "ps/row_source.h"

#include <algorithm>
#include <optional>

#include "base/bytes.h"

namespace clickmill {
namespace {

template <class Visit>
void for_each_absent(const KeySet& keys, std::span<const uint8_t> found, const Visit& visit) {
  for (int f = 0; f < keys.fields(); ++f) {
    const size_t rare = keys.field_starts[f];
    const size_t end = keys.field_starts[f + 1];
    // Which keys are absent is a coin toss, so they are listed without a branch.
    constexpr size_t kAtOnce = 256;
    for (size_t first = rare + 1; first < end; first += kAtOnce) {
      uint32_t absent[kAtOnce];
      size_t count = 0;
      for (size_t key = first; key < std::min(end, first + kAtOnce); ++key) {
        absent[count] = key;
        count += found[key] == 0 ? 1 : 0;
      }
      for (size_t i = 0; i < count; ++i) visit(absent[i], rare);
    }
  }
}

class MappedRows : public RowSource {
 public:
  explicit MappedRows(MappedTable table) : table_(std::move(table)) {}

  void request(const KeySet& /*keys*/) override {}

  void receive(const KeySet& keys, KeyRows& rows) override {
    const int dim = table_.dim();
    rows.resize(keys.keys.size(), dim);
    found_.resize(keys.keys.size());
    for (size_t i = 0; i < keys.keys.size(); ++i) {
      const float* row = table_.find(keys.keys[i]);
      found_[i] = row != nullptr ? 1 : 0;
      if (row != nullptr) rows.set(i, dim, row);
    }
    share_rare_rows(keys, found_, dim, rows);
  }

 private:
  MappedTable table_;
  std::vector<uint8_t> found_;
};

}  // namespace

std::unique_ptr<RowSource> map_rows(MappedTable table) {
  return std::make_unique<MappedRows>(std::move(table));
}

void share_rare_rows(const KeySet& keys, std::span<const uint8_t> found, int dim, KeyRows& rows) {
  float* vectors = rows.vectors.data();
  for_each_absent(keys, found, [&](size_t key, size_t rare) {
    copy_floats(vectors + key * dim, vectors + rare * dim, dim);
    rows.weights[key] = rows.weights[rare];
  });
}

void sum_into_rare_rows(const KeySet& keys, std::span<const uint8_t> found, int dim,
                        KeyRows& gradients) {
  float* vectors = gradients.vectors.data();
  for_each_absent(keys, found, [&](size_t key, size_t rare) {
    add_scaled_floats(vectors + rare * dim, vectors + key * dim, dim, 1);
    gradients.weights[rare] += gradients.weights[key];
  });
}

}  // namespace clickmill
