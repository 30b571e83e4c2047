#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/keys.h"
#include "base/os/pages.h"

namespace clickmill {

// An open-addressed hash set for one shard. An entry's high bits are a tag, cut from the key; its
// low `kValueBits` are a value, never 0. The tag alone says where an entry belongs, so the set
// grows without the keys. One shard's set is small, so growing is never a long pause.
template <class Entry, int kValueBits>
class TagSet {
 public:
  static constexpr Entry kValueMask = (Entry{1} << kValueBits) - 1;

  static Entry tag_of(Key key) {
    return static_cast<Entry>(key << kShardBits >> (64 - kBits)) & ~kValueMask;
  }

  void prefetch(Key key) const {
    const Entry* first = entries_ + home(tag_of(key));
    __builtin_prefetch(first);
    __builtin_prefetch(first + 3);
  }

  // The value of an entry with the key's tag, or 0. The first few slots are read without a branch,
  // since which of them holds the key is unpredictable.
  Entry guess(Key key) {
    constexpr size_t kPlaces = 4;
    const Entry tag = tag_of(key);
    const size_t first = home(tag);
    Entry value = 0;
    for (size_t i = 0; first + kPlaces <= capacity_ && i < kPlaces; ++i) {
      const Entry rest = entries_[first + i] ^ tag;
      value = std::max(value, rest & -Entry{rest <= kValueMask});
    }
    if (value != 0) return value;
    const Entry* entry = find(key, [](Entry /*value*/) { return true; });
    return entry == nullptr ? 0 : *entry & kValueMask;
  }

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

  void insert(Entry entry, PageArena& memory) {
    if (++size_ * 4 > capacity_ * 3) {
      const TagSet old = *this;
      // Sets start at different sizes, so that they do not all grow at once.
      allocate(capacity_ == 1 ? kSmallest + (entry >> kValueBits) % kSmallest
                              : capacity_ + capacity_ / 3,
               memory);
      for (const Entry each : std::span(old.entries_, old.capacity_)) {
        if (each != 0) place(each);
      }
    }
    place(entry);
  }

  // Later entries move back into the gap, so that no search ends there too soon.
  void erase(Entry* entry) {
    size_t gap = entry - entries_;
    for (size_t at = after(gap); entries_[at] != 0; at = after(at)) {
      const size_t own = home(entries_[at] & ~kValueMask);
      if (at > gap ? own > gap && own <= at : own > gap || own <= at) continue;
      entries_[gap] = entries_[at];
      gap = at;
    }
    entries_[gap] = 0;
    --size_;
  }

  // Erases the first entry at or after the key's home slot. Returns false if the set is empty.
  bool erase_near(Key key) {
    if (size_ == 0) return false;
    size_t at = home(tag_of(key));
    while (entries_[at] == 0) at = after(at);
    erase(&entries_[at]);
    return true;
  }

  // All entries, nearly sorted by tag.
  std::vector<Entry> entries() const {
    std::vector<Entry> used(entries_, entries_ + capacity_);
    std::erase(used, 0);
    return used;
  }

  // Call this before inserting sorted entries, which would pile up in a set that is still growing.
  void reserve_while_empty(size_t size, PageArena& memory) {
    allocate(kSmallest + size * 3 / 2, memory);
  }

 private:
  static constexpr int kBits = 8 * sizeof(Entry);
  static constexpr size_t kSmallest = 16;

  size_t home(Entry tag) const { return (uint64_t{tag} >> (kBits - 32)) * capacity_ >> 32; }
  size_t after(size_t at) const { return at + 1 == capacity_ ? 0 : at + 1; }

  void allocate(size_t capacity, PageArena& memory) {
    capacity_ = capacity;
    owner_ = memory.cut(capacity_ * sizeof(Entry));
    entries_ = static_cast<Entry*>(owner_.get());
  }

  void place(Entry entry) {
    size_t at = home(entry & ~kValueMask);
    while (entries_[at] != 0) at = after(at);
    entries_[at] = entry;
  }

  static inline Entry none = 0;  // The only slot of an empty set. It is never written.

  Entry* entries_ = &none;
  size_t capacity_ = 1;
  size_t size_ = 0;
  std::shared_ptr<void> owner_;
};

}  // namespace clickmill
