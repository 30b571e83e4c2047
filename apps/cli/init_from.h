#pragma once

#include "apps/cli/job_settings.h"

namespace clickmill {

// Takes over the settings of train.init_from that shape a model.
// A row means something only under the columns, and with the vectors, that it was trained with.
void inherit_settings(JobSettings& settings);

}  // namespace clickmill
