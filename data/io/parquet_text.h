#pragma once

#include "data/io/text_stream.h"

namespace clickmill {

// A Parquet file as lines of text, for code that reads a file in order from its start. A small
// dataset is then cut and shuffled just as the same rows would be in a text file. The stream
// borrows the layout.
std::unique_ptr<TextStream> parquet_as_text(const pb::Layout& layout);

}  // namespace clickmill
