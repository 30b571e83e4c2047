// Generated click datasets for tests, and reference AUCs.
#pragma once

#include "tests/support/files.h"

namespace clickmill {

// Rows of a SyntheticDataset, always from the same hidden model.
std::string synthetic_rows(int64_t rows, uint64_t seed);

// A CSV with a header: label, a unique id, and a colour and a size that bear on the label.
std::string shop_log(int64_t first_id, int64_t rows);

// The AUC of the true click probabilities of those shop_log() rows.
double best_shop_auc(int64_t first_id, int64_t rows);

// The AUC by its definition, over every pair of a click and a non-click.
double pairwise_auc(const std::vector<double>& predictions, const std::vector<bool>& clicked);

}  // namespace clickmill
