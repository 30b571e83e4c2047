#pragma once

#include "report/html.h"
#include "report/page.h"

namespace clickmill {

// Learning curves, ROC and calibration, each with all the models. `labels` has an entry for each
// label of each.
Html curves_section(const std::vector<ReportedModel>& models,
                    const std::vector<ReportedModel>& labels);

// One model's features, workers and settings.
Html model_section(const ReportedModel& model);

}  // namespace clickmill
