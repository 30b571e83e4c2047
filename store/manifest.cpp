#include "store/manifest.h"

#include <array>

#include "base/bytes.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/keys.h"
#include "proto/setting_values.h"
#include "store/upgrade.h"

namespace clickmill {
namespace {

constexpr std::string_view kMagic = "CLKMODEL";
constexpr uint64_t kFormatVersion = 3;

// Protobuf parses a message that was cut between fields, so it needs a length and a checksum.
struct Header {
  uint64_t magic;
  uint64_t version;
  uint64_t bytes;
  uint64_t checksum;
};

}  // namespace

pb::Manifest read_manifest(const Path& folder, const char* name) {
  const Path path = folder / name;
  std::error_code trouble;
  if (!std::filesystem::exists(path, trouble) && !trouble) {
    if (std::filesystem::exists(folder / kResumeName, trouble))
      throw bad_input("{}: its training is not finished; carry on with train --resume",
                      folder.string());
    throw bad_input("{}: no model is here; give the folder that was train's --out",
                    folder.string());
  }
  const std::string file = File::open(path).read_all();
  const Error damaged = bad_input("{}: the file is damaged", path.string());
  if (file.size() < sizeof(Header) || !file.starts_with(kMagic)) throw Error(damaged);
  const auto header = read_at<Header>(file.data());
  if (header.version > kFormatVersion) {
    throw bad_input("{}: the model has format {}, and this clickmill reads up to {}; upgrade it",
                    path.string(), header.version, kFormatVersion);
  }
  const std::string body = file.substr(sizeof(Header));
  pb::Manifest manifest;
  if (body.size() != header.bytes || hash_bytes(body) != header.checksum ||
      !manifest.ParseFromString(body)) {
    throw Error(damaged);
  }
  if (header.version <= 2) upgrade_from_format2(manifest);
  if (manifest.shards_size() != kShards * manifest.signature().tables_size()) throw Error(damaged);
  return manifest;
}

pb::Manifest read_trainable_manifest(const Path& folder) {
  pb::Manifest manifest = read_manifest(folder);
  if (!manifest.for_serving()) return manifest;
  throw bad_input("{}: a serving model cannot be trained; give the model that it was exported from",
                  folder.string());
}

void write_manifest(const Path& folder, const pb::Manifest& manifest, const char* name) {
  const std::string body = manifest.SerializeAsString();
  const std::array header = {
      Header{read_at<uint64_t>(kMagic.data()), kFormatVersion, body.size(), hash_bytes(body)}};
  replace_file(folder / name, std::string(bytes_of(header)) + body);
}

std::string model_name(const pb::Manifest& manifest) {
  return to_values(manifest.settings()).at("model.name").at(0);
}

uint64_t key_count(const pb::Manifest& manifest) {
  uint64_t keys = 0;
  for (const pb::SavedShard& shard : manifest.shards()) keys += shard.rows();
  return keys;
}

}  // namespace clickmill
