#pragma once

#include <string_view>
#include <vector>

#include "core/base/buffer.h"

namespace osmia::engine {

/// Hands out unaligned bytes that stay where they are until the arena, or whoever takes its blocks, is gone.
class Arena {
 public:
  char* allocate(size_t size) {
    if (size > available_) addBlock(size);
    char* bytes = next_;
    next_ += size;
    available_ -= size;
    return bytes;
  }

  std::string_view copy(std::string_view text) {
    char* bytes = allocate(text.size());
    text.copy(bytes, text.size());
    return {bytes, text.size()};
  }

  const std::vector<Buffer>& blocks() const { return blocks_; }
  size_t memoryBytes() const { return memoryBytes_; }

 private:
  void addBlock(size_t leastSize);

  std::vector<Buffer> blocks_;
  char* next_ = nullptr;
  size_t available_ = 0;
  size_t memoryBytes_ = 0;
};

}  // namespace osmia::engine
