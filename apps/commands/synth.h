#pragma once

#include "base/os/file.h"
#include "data/synthetic.h"
#include "launch/interrupts.h"
#include "proto/control.pb.h"

namespace clickmill {

// Writes `rows` rows, as gzip if the name ends in .gz. Returns the hidden model's own scores.
pb::Scores write_synthetic_dataset(const Path& path, SyntheticDataset log, int64_t rows,
                                   const Interrupts& interrupts);

}  // namespace clickmill
