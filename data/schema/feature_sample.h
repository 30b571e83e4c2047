#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "data/data_settings.h"
#include "data/kinds/column_form.h"
#include "data/kinds/kinds.h"
#include "proto/signature.pb.h"

namespace clickmill {

// Statistics of one feature over a sample of the training rows, for schema inference.
class FeatureSample {
 public:
  static constexpr size_t kFirstRows = 3000;

  // Values are counted in the first rows, and with `count_all` in every row.
  FeatureSample(const pb::Feature& feature, bool undecided, bool count_all);

  // False if the column was given a kind, and the cell is not of it.
  bool fits(std::string_view cell) const { return own_->accepts(cell); }
  // `labels` has kNoLabel for each that is missing or a quantity.
  void see(std::string_view cell, std::span<const float> labels);

  // Sets the kind, the buckets and what fills a missing cell.
  void complete(pb::Feature& feature, const DataSettings& settings, double dataset_rows);

  // The methods below need a feature that complete() has filled in.
  //
  // Estimates the distinct values in a dataset `times` as long as the sample. Needs `count_all`.
  uint64_t distinct_values(const pb::Feature& feature, double times) const;
  bool gives_label_away(const pb::Feature& feature) const;
  // The share that each value has of all the counted values, or of a list feature's items.
  using Shares = absl::flat_hash_map<std::string, double>;
  Shares shares(const pb::Feature& feature) const;
  // The keys of the values or items in each of the first rows.
  std::vector<std::vector<Key>> first_keys(const pb::Feature& feature) const;
  double missing_share() const {
    return static_cast<double>(missing_) / static_cast<double>(rows_);
  }
  std::string commonest() const;
  // The feature's values, or a list feature's items, the commonest first. Those that may identify
  // someone are left out: e-mail addresses, rare values, and all of a column of over
  // `most_distinct`.
  std::vector<std::string> common_values(const pb::Feature& feature, int most_distinct) const;

 private:
  struct Count {
    int64_t rows = 0;
    absl::InlinedVector<std::array<int32_t, 2>, 1> by_label;  // For each task, its 0s and 1s.
  };

  struct Candidate {
    const Kind* kind;
    std::unique_ptr<Sampler> sampler;
  };

  bool gives_label_away(const pb::Feature& feature, size_t task) const;

  size_t tasks_ = 0;
  std::vector<std::string> first_cells_;
  bool count_all_;
  bool undecided_;
  bool may_be_names_;
  FormSampler form_;
  std::vector<Candidate> candidates_;  // Every kind, if the column's is to be inferred.
  std::vector<Sampler*> listening_;    // Those that want more cells.
  Sampler* own_ = nullptr;             // That of the feature's kind so far.
  int64_t rows_ = 0;
  int64_t missing_ = 0;
  absl::flat_hash_map<std::string, Count> counts_;  // By whole cell; "" for a missing cell.
};

}  // namespace clickmill
