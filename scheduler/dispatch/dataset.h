#pragma once

#include <memory>
#include <vector>

#include "data/dataset/data_file.h"
#include "data/dataset/dataset_size.h"
#include "data/sequence/sorted_dataset.h"
#include "metrics/run_log.h"
#include "proto/control.pb.h"

namespace clickmill {

// Files that are bound to a schema, ready for any number of passes.
class Dataset {
 public:
  // A log of sequences, or one whose repeats are dropped, is sorted now, into `scratch_folder`, or
  // if that is empty into the temporary one.
  Dataset(std::vector<pb::Layout> files, const pb::Schema& schema, const DatasetSize& size,
          const Path& scratch_folder);

  // A fault in files to be scored should not come to light only after an epoch of training, so this
  // parses the first rows.
  static Dataset for_scoring(std::vector<pb::Layout> layouts, const pb::Schema& schema,
                             bool with_label, const Path& scratch_folder);

  double rows() const { return size_.rows; }  // An estimate, for a long log.
  const SortedDataset* sorted() const { return sorted_.get(); }
  // The file that can be read only once, and whose length is unknown, if there is one.
  const pb::Layout* endless() const;
  bool weighted() const { return !files_.empty() && files_[0].has_weight_column(); }
  bool grouped() const { return !files_.empty() && files_[0].has_group_column(); }
  void say_repeats(RunLog& log) const;

  // A pass starts with this tally, since bad rows are found when a log is sorted.
  pb::BadRowTally first_tally() const;
  void count_bad_rows(const pb::BadRows& of_chunk, pb::BadRowTally& tally) const;

  // Many chunks for each worker, so that all finish together; but none so small that dealing costs.
  int64_t chunk_rows(int64_t batch, int workers) const;
  // Adds those that a worker must be able to see.
  void list_files(pb::WorkerSetup& setup) const;
  // The source borrows this log.
  ChunkSource chunks(int64_t rows_each, std::optional<uint64_t> seed) const;

 private:
  std::vector<pb::Layout> files_;
  DatasetSize size_;
  std::unique_ptr<SortedDataset> sorted_;
};

}  // namespace clickmill
