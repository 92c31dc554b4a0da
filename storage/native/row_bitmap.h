#pragma once

#include <memory>
#include <string>

#include "core/vector/vector.h"

namespace osmia::engine {

/// A set of row numbers, as a Roaring bitmap. Any number of threads may read one at once.
class RowBitmap {
 public:
  RowBitmap();
  /// Throws unless the bytes are Roaring's portable format.
  explicit RowBitmap(std::string_view bytes);

  /// False if it was there already.
  bool add(uint32_t row);
  void add(const RowBitmap& other);
  bool intersects(const RowBitmap& other) const;
  uint64_t size() const;
  std::string serialize();

  /// Those from `begin` up to `begin + count`, ascending and less `begin`.
  Selection rowsWithin(uint32_t begin, uint32_t count) const;

 private:
  struct Free {
    void operator()(void* bitmap) const;
  };

  /// A roaring_bitmap_t. That cannot be declared here, since its namespace depends on the release.
  std::unique_ptr<void, Free> bitmap_;
};

}  // namespace osmia::engine
