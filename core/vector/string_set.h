#pragma once

#include "core/base/arena.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// Numbers distinct strings 0, 1, 2, ... in the order that they first come, and keeps a copy of each. NULL counts
/// as one more string.
class StringSet {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  /// Sets ids[i] to the number of row i. A dictionary's entries are looked up once each, across calls.
  void insert(const VectorPtr& strings, uint32_t* ids);
  uint32_t insert(std::string_view text) { return insert(StringRef(text), StringRef(text).hash()); }

  /// Makes room for so many strings in all.
  void reserve(size_t count);

  size_t size() const { return strings_.size(); }
  /// The number of NULL, or kNone.
  uint32_t nullId() const { return nullId_; }
  /// Valid until the next insert.
  std::string_view operator[](uint32_t id) const { return strings_[id].view(); }
  /// The strings with the given numbers. The result outlives the set.
  VectorPtr lookUp(const Type& type, Rows ids) const;

  size_t memoryBytes() const;

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t id = kNone;
  };

  void insertFlat(const Vector& strings, uint32_t* ids);
  void insertThroughDictionary(const Vector& strings, uint32_t* ids);
  uint32_t insert(const StringRef& text, uint64_t hash);
  uint32_t insertNull();

  PodArray<Slot> slots_;
  PodArray<StringRef> strings_;
  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
  uint32_t nullId_ = kNone;
  VectorPtr dictionary_;
  Selection idOfEntry_;
};

}  // namespace osmia::engine
