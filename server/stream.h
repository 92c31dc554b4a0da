#pragma once

#include <string_view>

namespace osmia::server {

/// The bytes of one connection. Both calls wait, and throw Disconnected at its end.
class Stream {
 public:
  virtual ~Stream() = default;

  /// At least one byte, and at most `size`.
  virtual size_t readSome(char* out, size_t size) = 0;
  virtual void write(std::string_view bytes) = 0;
};

}  // namespace osmia::server
