#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/base/keys.h"

namespace clickmill {

// An open-addressed set of entries for one shard. An entry's high bits are a tag, cut from the key;
// its low `kValueBits` are a value, never 0. The tag alone says where an entry belongs, so the set
// grows without the keys. One shard's is small, so growing is never a long pause.
template <class Entry, int kValueBits>
class TagSet {
 public:
  static constexpr Entry kValueMask = (Entry{1} << kValueBits) - 1;

  static Entry tag_of(Key key) {
    return static_cast<Entry>(key << kShardBits >> (64 - kBits)) & ~kValueMask;
  }

  void prefetch(Key key) const { __builtin_prefetch(&entries_[home(tag_of(key))]); }

  // The first entry with the key's tag whose value `accept` takes, or null.
  template <class Accept>
  Entry* find(Key key, const Accept& accept) {
    const Entry tag = tag_of(key);
    for (size_t at = home(tag); entries_[at] != 0; at = after(at)) {
      if ((entries_[at] & ~kValueMask) == tag && accept(entries_[at] & kValueMask)) {
        return &entries_[at];
      }
    }
    return nullptr;
  }

  void insert(Entry entry) {
    if (++size_ * 4 > entries_.size() * 3) {
      for (const Entry old : std::exchange(entries_, std::vector<Entry>(entries_.size() * 3 / 2))) {
        if (old != 0) place(old);
      }
    }
    place(entry);
  }

  // In no particular order.
  std::vector<Entry> entries() const {
    std::vector<Entry> used = entries_;
    std::erase(used, 0);
    return used;
  }

  // Entries that arrive in order would pile up in a set that is still growing.
  void reserve_while_empty(size_t size) { entries_.resize(kSmallest + size * 3 / 2); }

 private:
  static constexpr int kBits = 8 * sizeof(Entry);
  static constexpr size_t kSmallest = 16;

  size_t home(Entry tag) const { return (uint64_t{tag} >> (kBits - 32)) * entries_.size() >> 32; }
  size_t after(size_t at) const { return at + 1 == entries_.size() ? 0 : at + 1; }

  void place(Entry entry) {
    size_t at = home(entry & ~kValueMask);
    while (entries_[at] != 0) at = after(at);
    entries_[at] = entry;
  }

  std::vector<Entry> entries_ = std::vector<Entry>(kSmallest);
  size_t size_ = 0;
};

}  // namespace clickmill
