// How commands print what a job found.
#pragma once

#include <string>
#include <vector>

#include "base/text/json.h"
#include "metrics/column_shares.h"
#include "proto/control.pb.h"

namespace clickmill {

// Bytes that are not UTF-8 become U+FFFD.
void print_json(const Json& json);

Json scores_json(const pb::Scores& scores, const CountsByColumn& of_training);
// The total_loss() of the scores that scores_json() made that of.
double total_loss_in(const Json& scores);
std::string scores_text(const pb::Scores& scores);

double rows_per_second(const pb::Outcome& outcome);
std::string times_text(const pb::Outcome& outcome);
Json training_json(const pb::Outcome& outcome);

}  // namespace clickmill
