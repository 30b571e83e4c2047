#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/data/data_settings.h"
#include "proto/schema.pb.h"

namespace clickmill {

// What a sample of the training rows shows of one field.
class FieldSample {
 public:
  // An `undecided` category becomes a number if nearly all its values look like numbers, and not
  // all whole. One that cannot be read is then an error, and does not quietly cost the column its
  // meaning.
  FieldSample(const pb::Field& field, bool undecided, bool count_values);

  // False if the field is a number, and the cell is not.
  bool see(std::string_view cell);

  // Sets the kind, the buckets and what fills a missing cell.
  void settle(pb::Field& field, const DataSettings& settings, double log_rows);
  // For a log that is `times` as long as the sample. It needs `count_values`.
  uint64_t distinct_values(pb::Field::Kind kind, double times) const;

 private:
  std::string commonest() const;

  bool undecided_;
  bool numeric_;
  bool counting_;
  bool fractional_ = false;
  int64_t number_like_ = 0;
  int64_t texts_ = 0;
  std::string list_separator_;
  std::vector<double> values_;
  absl::flat_hash_map<std::string, int64_t> counts_;
};

// Where to cut `values` into at most `buckets` buckets of about equal frequency.
std::vector<double> bucket_edges(std::vector<double> values, int buckets);

}  // namespace clickmill
