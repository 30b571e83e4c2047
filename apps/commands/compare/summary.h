#pragma once

#include <string>
#include <vector>

#include "apps/commands/compare/study.h"

namespace clickmill {

// One row for each candidate that has a finished run. Its figures are those of the test rows, and
// it is `chosen` if it has its model's best logloss on the validation rows.
Json summarise(const std::vector<Candidate>& candidates);

std::string summary_text(const Json& summary);
std::string summary_csv(const Json& summary);
// The report, from the models in the study's folder.
std::string summary_page(const Json& summary, const Path& study);

}  // namespace clickmill
