#include "base/bytes.h"
#include "data/encode/rows.h"
#include "proto/signature_facts.h"

namespace clickmill {

// A row in a chunk's windows holds: a flag for the start of a window, its labels, origin, weight,
// group and plain numbers, and each feature's key. A list is its length and then its keys.
// link_row() adds the flag, the origin and the key of the previous label; this function writes the
// rest.
void RowParser::pack_row(const Rows& rows, std::string& bytes) const {
  bytes += bytes_of(std::span(rows.labels));
  append_bytes(bytes, rows.weights.empty() ? 1 : rows.weights[0]);
  append_bytes(bytes, rows.groups.empty() ? 0 : rows.groups[0]);
  bytes += bytes_of(std::span(rows.numbers));
  for (int f = 0; f < signature_.features_size() - (signature_.has_sequence() ? 1 : 0); ++f) {
    if (!is_list(signature_.features(f))) {
      append_bytes(bytes, rows.keys[f]);
      continue;
    }
    append_bytes(bytes, static_cast<uint32_t>(rows.list(rows.keys[f]).size()));
    bytes += bytes_of(rows.list(rows.keys[f]));
  }
}

float link_row(const pb::ModelSignature& signature, std::string_view packed, const RowLink& link,
               std::string& windows) {
  const auto label = read_at<float>(packed.data());
  append_bytes(windows, link.starts_window);
  for (int t = 0; t < signature.tasks_size(); ++t) {
    const auto own = take_bytes<float>(packed);
    append_bytes(windows, link.only_history ? kNoLabel : own);
  }
  append_bytes(windows, link.origin);
  windows += packed;
  if (signature.has_sequence())
    append_bytes(windows, previous_label_key(*signature.features().rbegin(), link.previous_label));
  return label;
}

void RowParser::unpack(std::string_view windows, Rows& rows) const {
  while (!windows.empty()) {
    if (take_bytes<char>(windows) != 0) rows.window_starts.push_back(rows.size());
    ++rows.count;
    for (int t = 0; t < signature_.tasks_size(); ++t)
      rows.labels.push_back(take_bytes<float>(windows));
    rows.origins.push_back(take_bytes<uint64_t>(windows));
    rows.weights.push_back(take_bytes<float>(windows));
    rows.groups.push_back(take_bytes<uint64_t>(windows));
    for (size_t i = 0; i < numbers_; ++i) rows.numbers.push_back(take_bytes<float>(windows));
    for (const pb::Feature& feature : signature_.features()) {
      if (!is_list(feature)) {
        rows.keys.push_back(take_bytes<Key>(windows));
        continue;
      }
      const size_t first = rows.items.size();
      for (auto left = take_bytes<uint32_t>(windows); left > 0; --left) {
        rows.items.push_back(take_bytes<Key>(windows));
      }
      rows.keys.push_back(list_range(first, rows.items.size() - first));
    }
  }
}

}  // namespace clickmill
