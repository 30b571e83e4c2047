#pragma once

#include "data/io/text_stream.h"

namespace clickmill {

// For whatever reads a log from its start. With it, a small log is cut and shuffled just as the
// same rows would be in a text file. It borrows the layout.
std::unique_ptr<TextStream> parquet_as_text(const pb::Layout& layout);

}  // namespace clickmill
