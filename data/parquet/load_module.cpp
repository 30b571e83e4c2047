// The rest of this folder is a module, which is loaded for the first Parquet file. Arrow costs a
// process 10 ms and 20 MB, and the scoring libraries must not bring it into a caller that has its
// own.

#include "base/os/module.h"
#include "data/parquet/parquet.h"

namespace clickmill {

std::unique_ptr<ParquetFile> ParquetFile::open(const Path& path, bool durations_as_ticks) {
  static auto* const entry = reinterpret_cast<decltype(&clickmill_open_parquet)>(
      symbol_in_module("libclickmill_parquet.so", "clickmill_open_parquet"));
  return std::unique_ptr<ParquetFile>(entry(path, durations_as_ticks));
}

}  // namespace clickmill
