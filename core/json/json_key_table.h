#pragma once

#include <string>
#include <vector>

#include "core/types/string_ref.h"

namespace osmia::engine {

/// Numbers distinct keys 0, 1, 2, ... and finds them again. Unlike a StringSet it is small while it holds few.
class JsonKeyTable {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  uint32_t find(std::string_view key) const {
    if ((bloomFilter_ & bloomBit(key)) == 0) return kNone;
    return slots_[slotOf(key)].id;
  }

  uint32_t insert(std::string_view key) {
    if (4 * keys_.size() >= slots_.size()) grow();
    Slot& slot = slots_[slotOf(key)];
    if (slot.id == kNone) {
      slot = {fingerprint(key), static_cast<uint32_t>(keys_.size())};
      keys_.emplace_back(key);
      bloomFilter_ |= bloomBit(key);
    }
    return slot.id;
  }

  void clear() {
    keys_.clear();
    slots_.clear();
    bloomFilter_ = 0;
  }

  size_t size() const { return keys_.size(); }
  const std::string& operator[](size_t id) const { return keys_[id]; }

 private:
  struct Slot {
    StringRef fingerprint;
    uint32_t id = kNone;
  };

  static uint64_t bloomBit(std::string_view key) {
    const size_t lastByte = key.empty() ? 0 : static_cast<uint8_t>(key.back());
    return uint64_t{1} << ((lastByte + 11 * key.size()) % 64);
  }

  /// A short key itself, and for a long one its hash.
  static StringRef fingerprint(std::string_view key) {
    if (key.size() < StringRef::kInlineSize) return StringRef(key);
    const uint64_t words[2] = {hashBytes(key), key.size()};
    return StringRef({reinterpret_cast<const char*>(words), StringRef::kInlineSize});
  }

  /// The key's slot, or the empty one where it belongs.
  size_t slotOf(std::string_view key) const {
    const StringRef wanted = fingerprint(key);
    for (size_t at = wanted.hash() >> 32;; ++at) {
      at &= slots_.size() - 1;
      const Slot& slot = slots_[at];
      if (slot.id == kNone) return at;
      if (slot.fingerprint == wanted && (key.size() < StringRef::kInlineSize || keys_[slot.id] == key)) return at;
    }
  }

  void grow() {
    slots_.assign(slots_.empty() ? 16 : 2 * slots_.size(), {});
    for (uint32_t id = 0; id < keys_.size(); ++id) slots_[slotOf(keys_[id])] = {fingerprint(keys_[id]), id};
  }

  std::vector<Slot> slots_;
  std::vector<std::string> keys_;
  /// A query wants few of an object's keys. This turns away most of the others without hashing them.
  uint64_t bloomFilter_ = 0;
};

}  // namespace osmia::engine
