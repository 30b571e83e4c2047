// The last step of training: looks the model over before it is published.
#pragma once

#include "scheduler/train/training_plan.h"

namespace clickmill {

// Adds the figures that need a sample of rows to the outcome's model. Throws if that model is worse
// than a constant prediction, or than the model that the job started from.
void review_model(const pb::Job& job, const TrainingPlan& plan, pb::Outcome& outcome);

}  // namespace clickmill
