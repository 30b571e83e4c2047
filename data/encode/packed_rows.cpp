#include "base/bytes.h"
#include "data/encode/rows.h"

namespace clickmill {

// A row in a chunk's windows holds: a flag for the start of a window, its label, origin, weight,
// group and plain numbers, and each feature's key. A list is its length and then its keys.
// link_row() adds the flag and the key of the previous label; this function writes the rest.
void RowParser::pack_row(const Rows& rows, uint64_t origin, std::string& bytes) const {
  append_bytes(bytes, rows.labels[0]);
  append_bytes(bytes, origin);
  append_bytes(bytes, rows.weights.empty() ? 1 : rows.weights[0]);
  append_bytes(bytes, rows.groups.empty() ? 0 : rows.groups[0]);
  bytes += bytes_of(std::span(rows.numbers));
  for (size_t f = 0; f < kinds_.size() && kinds_[f] != pb::Feature::PREVIOUS_LABEL; ++f) {
    if (kinds_[f] != pb::Feature::LIST) {
      append_bytes(bytes, rows.cells[f]);
      continue;
    }
    append_bytes(bytes, static_cast<uint32_t>(rows.list(rows.cells[f]).size()));
    bytes += bytes_of(rows.list(rows.cells[f]));
  }
}

float link_row(const pb::ModelSignature& signature, std::string_view packed, const RowLink& link,
               std::string& windows) {
  const auto label = take_bytes<float>(packed);
  append_bytes(windows, link.starts_window);
  append_bytes(windows, link.only_history ? kNoLabel : label);
  windows += packed;
  if (signature.has_sequence())
    append_bytes(windows, previous_label_key(signature.features_size() - 1, link.previous_label));
  return label;
}

void RowParser::unpack(std::string_view windows, Rows& rows) const {
  while (!windows.empty()) {
    if (take_bytes<char>(windows) != 0) rows.window_starts.push_back(rows.size());
    rows.labels.push_back(take_bytes<float>(windows));
    rows.origins.push_back(take_bytes<uint64_t>(windows));
    rows.weights.push_back(take_bytes<float>(windows));
    rows.groups.push_back(take_bytes<uint64_t>(windows));
    for (size_t i = 0; i < 2 * quantities_.size(); ++i)
      rows.numbers.push_back(take_bytes<float>(windows));
    for (const pb::Feature::Kind kind : kinds_) {
      if (kind != pb::Feature::LIST) {
        rows.cells.push_back(take_bytes<Key>(windows));
        continue;
      }
      const size_t first = rows.items.size();
      for (auto left = take_bytes<uint32_t>(windows); left > 0; --left) {
        rows.items.push_back(take_bytes<Key>(windows));
      }
      rows.cells.push_back(rows.list_cell(first));
    }
  }
}

}  // namespace clickmill
