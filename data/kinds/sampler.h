#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "data/cells/parsing.h"
#include "data/data_settings.h"
#include "proto/signature.pb.h"

namespace clickmill {

// What one kind learns from a sample of a column: whether the column is of that kind, and then such
// things as its buckets. It sees only text, so that a dataset gives the same signature in every
// file format. This base class learns nothing.
class Sampler {
 public:
  explicit Sampler(const pb::Feature& /*feature*/) {}
  virtual ~Sampler() = default;

  // These two are asked only if a setting or a preset gave the column this kind.
  virtual bool accepts(std::string_view /*cell*/) const { return true; }
  virtual bool counts_as_missing(std::string_view cell) const { return is_missing(cell); }

  // Takes a cell that is not missing. Returns false once it has no use for more.
  virtual bool see(std::string_view /*cell*/) { return false; }
  // Whether the cells, of which there was at least one, are of this kind. If so, it may note in
  // `feature` how they are written.
  virtual bool recognises(pb::Feature& /*feature*/) const { return false; }

  struct Context {
    const DataSettings& settings;
    double dataset_rows;
    std::function<std::string()> commonest_value;
  };
  // Fills in the rest of a feature of this kind.
  virtual void complete(pb::Feature& /*feature*/, const Context& /*context*/) {}
};

// For the kinds whose values are names.
class NameSampler : public Sampler {
 public:
  using Sampler::Sampler;

  void complete(pb::Feature& feature, const Context& context) override {
    if (context.settings.fill_categories == DataSettings::Fill::kCommonest)
      feature.set_fill(context.commonest_value());
  }
};

// Whether a cell has any of a list's separators. Most have none, and this says so at once.
inline bool may_be_list(std::string_view cell) {
  bool found = false;
  for (const char letter : cell)
    found |=
        (letter == ';') | (letter == '|') | (letter == '^') | (letter == ',') | (letter == ' ');
  return found;
}

inline bool has_only(std::string_view cell, std::string_view letters) {
  return cell.find_first_not_of(letters) == std::string_view::npos;
}

}  // namespace clickmill
