#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "core/io/positioned_file.h"
#include "core/runtime/trace.h"

namespace osmia::engine {

/// Parts two steps of writing a file: giving bytes their place, which must be done in order and takes no time, and
/// writing them, which need not be.
///
/// 1. The queued pieces are in the order of their offsets, and each is written by the one thread that takes it.
/// 2. A PositionedFile is written by any number of threads at once, and any other file by one at a time.
/// 3. Once a write has failed no other begins, so a file that is appended to never has a gap.
class WriteQueue {
 public:
  /// `file` is empty, and outlives the queue. Nothing else writes to it.
  explicit WriteQueue(File& file) : file_(file), positioned_(dynamic_cast<PositionedFile*>(&file)) {}

  const std::string& path() const { return file_.path(); }

  /// For one thread at a time. `owner` keeps the bytes alive, as they are not copied.
  void append(std::string_view bytes, std::shared_ptr<const void> owner);
  void append(std::string bytes);

  /// Writes what is queued. Any number of threads may call it at once, beside append().
  void catchUp();
  /// Writes the rest, once no other call is running.
  void finish();

 private:
  struct Piece {
    uint64_t offset;
    std::string_view bytes;
    std::shared_ptr<const void> owner;
    Trace::Mark queuedAt;
  };

  bool mayBeginWrite() const { return positioned_ != nullptr || writers_ == 0; }
  /// Returns its end in the trace.
  Trace::Mark write(Piece piece, Trace::Mark after);

  File& file_;
  PositionedFile* const positioned_;

  /// Guards the rest, and is not held during a write.
  std::mutex mutex_;
  std::condition_variable hasWritten_;
  std::deque<Piece> queued_;
  uint64_t size_ = 0;
  size_t writers_ = 0;
  bool hasFailed_ = false;
  Trace::Marks ends_;
};

}  // namespace osmia::engine
