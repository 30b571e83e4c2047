#include "base/os/file_digest.h"

#include <sys/stat.h>

#include "base/hash.h"

namespace clickmill {

uint64_t stamp_of(const Path& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0) return 0;
  return hash_of(file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

uint64_t digest_of(const Path& path, uint64_t most_bytes) {
  constexpr uint64_t kPiece = 32 << 10;
  const File file = File::open(path);
  const uint64_t size = file.size();
  const uint64_t step = std::max(kPiece, size / std::max<uint64_t>(1, most_bytes / kPiece));
  std::string piece(kPiece, '\0');
  uint64_t digest = 0;
  const auto add = [&](uint64_t offset) {
    digest = hash_bytes({piece.data(), file.read(offset, piece)}, digest);
  };
  for (uint64_t offset = 0; offset < size; offset += step) add(offset);
  add(size - std::min(size, kPiece));  // Compressed files end with a checksum.
  return digest;
}

}  // namespace clickmill
