// Built in place of the rest of this folder when CMake finds no Arrow.

#include "data/parquet/parquet.h"
#include "data/text/records.h"

namespace clickmill {

std::unique_ptr<ParquetFile> ParquetFile::open(const Path& /*path*/) {
  throw CellError(0,
                  "this is a Parquet file, and this clickmill was built without Apache Arrow; run "
                  "`CLICKMILL_CONDA=1 scripts/demo`, which builds build/conda/clickmill with it "
                  "from environment.yml, or save the table as CSV");
}

}  // namespace clickmill
