#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>
#include <nlohmann/json_fwd.hpp>

#include "base/hash.h"
#include "base/keys.h"
#include "data/cells/parsing.h"
#include "proto/signature.pb.h"

namespace clickmill {

class ValueGroups;

// The key of a feature's out-of-vocabulary (OOV) embedding, which is shared by the values that have
// no row of their own. If training saw only missing cells, that is all it can say of any value.
inline Key oov_key(const pb::Feature& feature) {
  return hash_of(feature.seed(), feature.form().missing() == 1 ? 1 : 0);
}

// In place of a key, a list has a range, which says where its keys are in an array of items.
constexpr Key list_range(size_t first, size_t count) { return uint64_t{first} << 32 | count; }

// Turns one feature's cells into keys. Saved models depend on these rules. It borrows the feature.
class Encoder {
 public:
  // What encoding may use of the row that it is in.
  struct Row {
    std::vector<Key>& items;  // A list's keys are appended.
    bool may_hold_dots = true;
  };
  using Run = std::span<const std::unique_ptr<Encoder>>;

  explicit Encoder(const pb::Feature& feature);
  virtual ~Encoder() = default;

  // Nothing if the cell is not of the feature's kind.
  virtual std::optional<Key> encode(Cell cell, const Row& row) const = 0;
  // The same for neighbouring features of this kind, since a virtual call costs as much as hashing
  // a cell does. A column of -1 is missing. Returns how many it encoded before any that it could
  // not.
  virtual size_t encode_run(Run run, const int32_t* columns, Cells cells, Key* keys,
                            const Row& row) const = 0;
  // For a cell that could not be encoded: what it should be, as in "which is not a plain number".
  // If it came from a file, this may name a setting to change.
  virtual std::string expected(Cell /*cell*/, bool /*from_file*/) const { return "readable"; }

  // The value of a numeric feature, or nothing if it is missing. encode() must have taken the cell.
  virtual std::optional<double> value(Cell /*cell*/) const { return std::nullopt; }
  // Appends the cell's dense inputs; see number_count(). False if it cannot be read.
  virtual bool append_numbers(Cell cell, std::vector<float>& numbers) const;

  // Calls use(item) for each item of a list, or for the cell itself, until that returns false.
  virtual void for_each_item(Cell cell, absl::FunctionRef<bool(Cell)> use) const { use(cell); }

  // Says which keys a report shows together. `common` has the commonest values, the commonest
  // first.
  virtual void add_groups(const std::vector<std::string>& common, ValueGroups& groups) const;
  // Adds to the feature's entry in an export's schema.json.
  virtual void describe(nlohmann::ordered_json& /*entry*/) const {}

  // The key of a value that is a name.
  Key name_key(Cell cell, bool may_hold_dot = true) const {
    if (cell.empty()) return missing_key_;
    if (!cell.is_text() || may_hold_dot || cell.text()[0] == padding_ || is_missing(cell))
      return key_of_any_name(cell);
    return hash_bytes(cell.text(), name_seed_);
  }
  Key missing_key() const { return missing_key_; }
  uint64_t name_seed() const { return name_seed_; }

 protected:
  const pb::Feature& feature() const { return feature_; }
  // For a kind that does not read the feature's `fill` as a name.
  void encode_fill();

 private:
  Key key_of_any_name(Cell cell) const;

  const pb::Feature& feature_;
  char padding_;  // A first byte that may not be part of a name.
  uint64_t name_seed_;
  Key missing_key_;
};

// The base class of each kind's encoder, `Own`, whose encode() it inlines into the loop over a run.
template <class Own, class Base = Encoder>
class EncoderOf : public Base {
 public:
  using Base::Base;

  __attribute__((flatten)) size_t encode_run(Encoder::Run run, const int32_t* columns, Cells cells,
                                             Key* keys, const Encoder::Row& row) const final {
    return cells.visit([&](const auto* own_cells) {
      for (size_t i = 0; i < run.size(); ++i) {
        const Cell cell = columns[i] < 0 ? Cell() : Cell(own_cells[columns[i]]);
        const std::optional<Key> key = static_cast<const Own&>(*run[i]).encode(cell, row);
        if (!key) return i;
        keys[i] = *key;
      }
      return run.size();
    });
  }
};

// An export writes keys as text, since many JSON readers would round a 64-bit number.
std::string exported_key(Key key);

}  // namespace clickmill
