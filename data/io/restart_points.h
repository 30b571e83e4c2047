#pragma once

#include <optional>

#include "base/os/file.h"
#include "proto/chunk.pb.h"

namespace clickmill {

// A file of the restart points of one data file, which the workers of all hosts share. Point n is
// where stretch n starts, and has a slot of its own with a checksum. Every worker would write the
// same there, so none needs a lock to be right, and a missing point only costs time.
class RestartPoints {
 public:
  explicit RestartPoints(Path path);

  std::optional<pb::RestartPoint> find(uint64_t stretch) const;
  // The point of this stretch, or else the nearest one before it. It first waits for a worker that
  // is adding points, as long as that one gets on.
  std::pair<uint64_t, pb::RestartPoint> nearest(uint64_t stretch) const;
  // Tells the others, while the result lives, that this worker is adding points.
  File announce() const;
  void add(uint64_t stretch, const pb::RestartPoint& point) const;

 private:
  // Each access opens the file, since NFS shows another host's writes only to a later open().
  File open() const;

  Path path_;
};

}  // namespace clickmill
