// The labels that a job predicts, from its settings and from a sample of their values.
#pragma once

#include <string>
#include <vector>

#include "data/data_settings.h"
#include "data/dataset/data_file.h"
#include "proto/signature.pb.h"

namespace clickmill {

// A task for each of these columns of the file, with the weight and the loss that the settings give
// it.
void add_tasks(const std::vector<std::string>& labels, const DataSettings& settings,
               pb::ModelSignature& signature);

// The labels that the settings name, as the file spells them.
std::vector<std::string> named_labels(const DataFile& file, const DataSettings& settings);

// One label over a sample of the training rows.
class LabelSample {
 public:
  // `label` may be kNoLabel. Throws a FileError if non-clicks are written both as 0 and as -1.
  void see(const pb::Task& task, float label, double weight, Cell cell, size_t column);

  double labelled() const { return labelled_; }  // The sum of the weights of the rows that have it.
  double mean() const { return sum_ / labelled_; }
  // Sets the prior and the scale. `mean_weight` is that of a row. Throws for a quantity that never
  // varies.
  void complete(pb::Task& task, double mean_weight) const;

 private:
  double labelled_ = 0;
  double sum_ = 0;
  bool zeros_ = false;
  bool minus_ones_ = false;
  std::vector<std::pair<float, double>> quantities_;  // Each with its row's weight.
};

}  // namespace clickmill
