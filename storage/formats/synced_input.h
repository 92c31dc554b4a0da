#pragma once

#include "core/io/file_system.h"

namespace osmia::engine {

/// Avro and SequenceFile put the same random bytes between their blocks, so that a reader can start anywhere: a range
/// of a file owns the blocks that follow the sync markers that start in it.
inline constexpr size_t kSyncMarkerSize = 16;

/// Reads such a file in order, from any position. Reading past its end is an error that does not name the file.
class SyncedInput {
 public:
  /// It reads ahead of what is taken, but not past `likelyEnd`. `file` outlives it.
  SyncedInput(const File& file, uint64_t position, uint64_t likelyEnd)
      : file_(file), fileSize_(file.size()), position_(position), likelyEnd_(likelyEnd) {}

  uint64_t position() const { return position_; }
  bool atEnd() const { return position_ >= fileSize_; }

  /// The next `size` bytes, or all that are left. Like those of take(), they are valid until the next call.
  std::string_view peek(size_t size);
  std::string_view take(uint64_t size);

  /// Moves to the first `marker` that starts before `end`. False if there is none.
  bool seekTo(std::string_view marker, uint64_t end);

 private:
  const File& file_;
  uint64_t fileSize_;
  uint64_t position_;
  uint64_t likelyEnd_;
  Buffer window_;
  /// The end of the window, which has the bytes from position_ on.
  std::string_view ahead_;
};

}  // namespace osmia::engine
