#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "data/data_settings.h"
#include "data/schema/kind_votes.h"
#include "proto/schema.pb.h"

namespace clickmill {

// What a sample of the training rows shows of one field.
class FieldSample {
 public:
  // Values are counted in the first rows, and with `count_all` in every row.
  FieldSample(const pb::Field& field, bool undecided, bool count_all);

  // False if the field is a number, and the cell is not.
  bool fits(std::string_view cell) const;
  void see(std::string_view cell, float label);

  // Sets the kind, the buckets and what fills a missing cell.
  void settle(pb::Field& field, const DataSettings& settings, double log_rows);

  // These are for a field that is settled.
  // For a log that is `times` as long as the sample. It needs `count_all`.
  uint64_t distinct_values(const pb::Field& field, double times) const;
  // Whether some of its values leave no doubt of the label, in too many rows to be honest.
  bool gives_label_away(const pb::Field& field) const;
  double missing_share() const {
    return static_cast<double>(missing_) / static_cast<double>(rows_);
  }
  std::string commonest() const;
  // Or a list's items, the commonest first. A value of only a few rows may identify someone, and is
  // not among them.
  std::vector<std::string> common_values(const pb::Field& field) const;

 private:
  struct Count {
    int64_t rows = 0;
    int64_t clicks = 0;
    int64_t others = 0;
  };

  bool number_;
  bool count_all_;
  std::optional<double> missing_number_;
  std::optional<KindVotes> votes_;
  int64_t rows_ = 0;
  int64_t missing_ = 0;
  std::vector<double> values_;
  absl::flat_hash_map<std::string, Count> counts_;  // Of whole cells. A missing one is empty.
};

// Where to cut `values` into at most `buckets` buckets of about equal frequency.
std::vector<double> bucket_edges(std::vector<double> values, int buckets);

}  // namespace clickmill
