#pragma once

#include "launch/job_settings.h"

namespace clickmill {

// Inherits the settings that shape a model from the model that train.init_from names. A table row
// is meaningful only with the columns and the embedding size that it was trained with.
void inherit_settings(JobSettings& settings);

}  // namespace clickmill
