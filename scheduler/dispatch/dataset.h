#pragma once

#include <memory>
#include <vector>

#include "data/dataset/data_file.h"
#include "data/dataset/dataset_size.h"
#include "data/encode/rows.h"
#include "data/sequence/sorted_dataset.h"
#include "metrics/run_log.h"
#include "proto/control.pb.h"

namespace clickmill {

// Data files that are bound to a signature, ready for any number of passes.
class Dataset {
 public:
  // A dataset of sequences, or one whose repeated rows are dropped, is sorted now, into
  // `scratch_folder`, or if that is empty into the temporary folder.
  Dataset(std::vector<pb::Layout> files, const pb::ModelSignature& signature,
          const DatasetSize& size, const Path& scratch_folder);

  // A fault in files to be scored should not come to light only after an epoch of training, so this
  // parses the first rows.
  static Dataset for_scoring(std::vector<pb::Layout> layouts, const pb::ModelSignature& signature,
                             bool with_label, const Path& scratch_folder);

  // Lets workers read the streamed files themselves, if those allow it. All workers must see the
  // folder, which is for their restart points. With an empty one the scheduler reads such files.
  // `uneven` labels need the wider shuffle that the scheduler gives. Returns why the scheduler must
  // read large files, or nothing.
  std::string read_in_stretches(const Path& folder, bool uneven = false);
  // A hash of where chunks of this size would cut the streamed files, or 0 without stretches.
  uint64_t stretches(int64_t rows_each) const;

  double rows() const { return size_.rows; }  // An estimate, for a large dataset.
  const SortedDataset* sorted() const { return sorted_.get(); }
  // The file that can be read only once, and whose length is unknown, if there is one.
  const pb::Layout* endless() const;
  bool weighted() const { return !files_.empty() && files_[0].has_weight_column(); }
  bool grouped() const { return !files_.empty() && files_[0].has_group_column(); }
  void say_repeats(RunLog& log) const;

  // The bad rows that were found while sorting the dataset. Each pass starts from this tally.
  pb::BadRowTally first_tally() const;
  void count_bad_rows(const pb::BadRows& of_chunk, pb::BadRowTally& tally) const;

  // The rows in a chunk. Each worker gets many chunks, so that all finish together, but none so
  // small that assigning it is a noticeable cost.
  int64_t chunk_rows(int64_t batch, int workers) const;
  // Adds the files that a worker must be able to read.
  void list_files(pb::WorkerSetup& setup) const;
  // The returned source borrows this dataset. An epoch that was begun without stretches must go on
  // without them.
  ChunkSource chunks(int64_t rows_each, std::optional<uint64_t> seed,
                     bool may_use_stretches = true) const;
  // About `count` rows from all over the dataset, or all of a smaller one. Where only some
  // non-clicks are kept, their weights make up for the others.
  Rows sample(const pb::ModelSignature& signature, int64_t count) const;

 private:
  std::vector<pb::Layout> files_for(const ChunkOptions& options) const;

  std::vector<pb::Layout> files_;
  DatasetSize size_;
  std::optional<uint64_t> shortest_stretch_;  // Only if the files are read in stretches.
  Path restart_folder_;
  std::unique_ptr<SortedDataset> sorted_;
};

}  // namespace clickmill
