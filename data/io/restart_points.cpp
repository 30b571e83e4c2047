#include "data/io/restart_points.h"

#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/os/liveness.h"

namespace clickmill {
namespace {

// A slot holds a SlotHead, and then the point as zstd. The rest of it is a hole in the file.
constexpr uint64_t kSlotBytes = 64 << 10;
constexpr size_t kLargestPoint = 1 << 20;

struct SlotHead {
  uint64_t checksum;
  uint64_t bytes;
};

uint64_t checksum_of(uint64_t stretch, std::string_view packed) {
  return hash_bytes(packed, stretch);
}

}  // namespace

RestartPoints::RestartPoints(Path path) : path_(std::move(path)) {
  ::mkdir(path_.parent_path().c_str(), 0700);  // Points hold some of the log's text.
}

File RestartPoints::open() const {
  return {::open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600), path_};
}

std::optional<pb::RestartPoint> RestartPoints::find(uint64_t stretch) const {
  pb::RestartPoint point;
  if (stretch == 0) return point;
  const File file = open();
  SlotHead head{};
  file.read(stretch * kSlotBytes, {reinterpret_cast<char*>(&head), sizeof(head)});
  if (head.bytes == 0 || head.bytes > kSlotBytes) return std::nullopt;
  std::string packed(head.bytes, '\0');
  file.read(stretch * kSlotBytes + sizeof(head), packed);
  if (head.checksum != checksum_of(stretch, packed)) return std::nullopt;
  std::string bytes(ZSTD_getFrameContentSize(packed.data(), packed.size()), '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != bytes.size() ||
      !point.ParseFromString(bytes))
    return std::nullopt;
  return point;
}

std::pair<uint64_t, pb::RestartPoint> RestartPoints::nearest(uint64_t stretch) {
  using namespace std::chrono_literals;
  // Between one worker and the next there is a moment when nobody has the lock, so this one takes
  // over only after a few looks. A worker that has the lock and adds no point for a second is
  // frozen.
  constexpr int kLooksWithoutGrowth = 4;
  constexpr uint64_t kLongestSleep = 50;
  SilenceTimer frozen;
  uint64_t last = 0;
  for (int looks = 0;;) {
    if (std::optional<pb::RestartPoint> point = find(stretch)) return {stretch, std::move(*point)};
    const uint64_t before = std::exchange(last, std::min(stretch, open().size() / kSlotBytes));
    looks = last == before ? looks + 1 : 0;
    if ((looks >= kLooksWithoutGrowth && try_lock()) || frozen.after(last) > 1s) break;
    // Those further back in the line look less often.
    std::this_thread::sleep_for(1ms * std::clamp<uint64_t>(stretch - last, 1, kLongestSleep));
  }
  for (;; --last) {
    if (std::optional<pb::RestartPoint> point = find(last)) return {last, std::move(*point)};
  }
}

// Some network file systems have no locks, and work without.
bool RestartPoints::try_lock() {
  if (lock_) return true;
  File file = open();
  if (::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
  lock_.emplace(std::move(file));
  return true;
}

void RestartPoints::add(uint64_t stretch, const pb::RestartPoint& point) const {
  // A point in the middle of a very long row is left out, and found again from the one before.
  if (point.ByteSizeLong() > kLargestPoint) return;
  const std::string bytes = point.SerializeAsString();
  std::string slot(kSlotBytes, '\0');
  char* packed = slot.data() + sizeof(SlotHead);
  const size_t length =
      ZSTD_compress(packed, kSlotBytes - sizeof(SlotHead), bytes.data(), bytes.size(), 1);
  if (ZSTD_isError(length) != 0) return;
  write_at(slot.data(), 0, SlotHead{checksum_of(stretch, {packed, length}), length});
  File file = open();
  ::lseek(file.descriptor(), static_cast<off_t>(stretch * kSlotBytes), SEEK_SET);
  file.write(std::string_view(slot).substr(0, sizeof(SlotHead) + length));
}

}  // namespace clickmill
