#pragma once

#include <optional>

#include "base/os/file.h"
#include "proto/chunk.pb.h"

namespace clickmill {

// A file of the restart points of one data file, which the workers of all hosts share. Point n is
// where stretch n starts, and has a slot of its own with a checksum. Every worker would write the
// same there, so a missing point costs only time. The file's lock saves time too: it tells others
// that points are being added, so that they wait instead of decoding the same bytes.
class RestartPoints {
 public:
  explicit RestartPoints(Path path);

  std::optional<pb::RestartPoint> find(uint64_t stretch) const;
  // The point of this stretch. If nobody is about to add that, it returns the nearest one before
  // it.
  std::pair<uint64_t, pb::RestartPoint> nearest(uint64_t stretch);
  // Holds the lock until this object ends, unless another worker has it.
  bool try_lock();
  void add(uint64_t stretch, const pb::RestartPoint& point) const;

 private:
  // Each access opens the file, since NFS shows another host's writes only to a later open().
  File open() const;

  Path path_;
  std::optional<File> lock_;
};

}  // namespace clickmill
