#include "data/dataset/dataset_size.h"

#include "data/dataset/chunk_planner.h"
#include "data/encode/rows.h"

namespace clickmill {

DatasetSize check_first_rows(const std::vector<pb::Layout>& files,
                             const pb::ModelSignature& signature) {
  constexpr double kCheckedRows = 20'000;
  constexpr double kMostBytes = 64 << 20;
  ChunkPlanner planner(for_sampling(files), {.rows = 4096});
  RowParser parser(signature);
  Rows parsed;
  double rows = 0;
  double bytes = 0;
  double share = 1;
  for (std::optional<pb::Chunk> chunk;
       rows < kCheckedRows && (bytes < kMostBytes || rows == 0) && (chunk = planner.next());) {
    rows += parser.parse(*chunk, parsed).positions_size();
    rows += static_cast<double>(parsed.size());
    share = chunk->progress_end();
    for (const pb::Block& block : chunk->blocks()) {
      bytes += static_cast<double>(bytes_in(block));
    }
  }
  return rows > 0 ? DatasetSize{rows / share, bytes / rows} : DatasetSize();
}

}  // namespace clickmill
