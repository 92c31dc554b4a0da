#pragma once

#include <algorithm>

#include "core/base/error.h"
#include "core/vector/vector.h"

namespace osmia::engine {

/// Numbers items 0, 1, 2, ... as they come, and knows which belong to each group. A group costs no allocation.
class GroupLists {
 public:
  void resize(size_t groupCount) { latest_.resize(groupCount, kNone); }

  /// Gives the next number to `group`.
  void append(uint32_t group) {
    if (previous_.size() == kNone) throw SqlError("an aggregate collects more than {} values", kNone);
    previous_.push_back(latest_[group]);
    latest_[group] = static_cast<uint32_t>(previous_.size() - 1);
  }

  /// Sets `items` to those of a group, in order.
  void list(size_t group, Selection& items) const {
    items.clear();
    for (uint32_t item = latest_[group]; item != kNone; item = previous_[item]) items.push_back(item);
    std::ranges::reverse(items);
  }

  size_t memoryBytes() const { return latest_.memoryBytes() + previous_.memoryBytes(); }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  Selection latest_;
  Selection previous_;
};

}  // namespace osmia::engine
