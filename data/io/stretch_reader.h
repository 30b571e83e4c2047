// A compressed file can only be decoded in order, and so can one whose cells hold line breaks. To
// let every worker read such a file, it is cut into stretches of its stored bytes. Whoever decodes
// a stretch saves the decoder's state at its end as a restart point, from which any worker reads
// the next. Stretches are assigned in order, so most are decoded once.
#pragma once

#include "proto/chunk.pb.h"

namespace clickmill {

// The rows that end in one stretch, as a block that carries its text.
pb::Block read_stretch(const pb::Layout& layout, const pb::Block& stretch);

}  // namespace clickmill
