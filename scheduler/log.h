#pragma once

#include <memory>
#include <vector>

#include "core/data/log_file.h"
#include "core/data/sequence_log.h"
#include "proto/control.pb.h"

namespace clickmill {

// Files that are bound to a schema, ready for any number of passes.
class Log {
 public:
  // A model of sequences has the whole log sorted now, into `scratch_folder`.
  Log(std::vector<pb::Layout> files, const pb::Schema& schema, double rows, double bytes_per_row,
      const Path& scratch_folder);

  // Parses the first rows to judge the size. A fault in files to be scored should not come to light
  // only after an epoch of training, either.
  static Log for_scoring(const std::vector<LogFile>& files, const pb::Schema& schema,
                         bool with_label, const Path& scratch_folder);

  double rows() const { return rows_; }  // An estimate, for a long log.
  bool sorted() const { return sequences_ != nullptr; }
  // Many chunks for each worker, so that all finish together; but none so small that dealing costs.
  int64_t chunk_rows(int64_t batch, int workers) const;
  // Adds those that a worker must be able to see.
  void list_files(pb::WorkerSetup& setup) const;
  // The source borrows this log.
  ChunkSource chunks(int64_t rows_each, std::optional<uint64_t> seed) const;

 private:
  std::vector<pb::Layout> files_;
  double rows_;
  double bytes_per_row_;
  std::unique_ptr<SequenceLog> sequences_;
};

}  // namespace clickmill
