#include "core/io/write_queue.h"

#include "core/base/check.h"

namespace osmia::engine {

void WriteQueue::append(std::string_view bytes, std::shared_ptr<const void> owner) {
  if (bytes.empty()) return;
  const Trace::Mark now = Trace::mark();
  const std::lock_guard lock(mutex_);
  queued_.push_back({size_, bytes, std::move(owner), now});
  size_ += bytes.size();
}

void WriteQueue::append(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  append(*owner, owner);
}

void WriteQueue::catchUp() {
  constexpr size_t kMostPiecesLeftToOthers = 2;
  std::unique_lock lock(mutex_);
  while (!queued_.empty() && !hasFailed_) {
    if (!mayBeginWrite()) {
      // The thread that is writing will take these pieces too. If it falls behind, this one must not go and make more.
      if (queued_.size() <= kMostPiecesLeftToOthers) return;
      hasWritten_.wait(lock);
      continue;
    }
    Piece piece = std::move(queued_.front());
    queued_.pop_front();
    ++writers_;
    const Trace::Mark previous = positioned_ != nullptr || ends_.empty() ? Trace::kNone : ends_.back();
    lock.unlock();
    Trace::Mark end = Trace::kNone;
    try {
      end = write(std::move(piece), previous);
    } catch (...) {
      lock.lock();
      hasFailed_ = true;
      hasWritten_.notify_all();
      throw;
    }
    lock.lock();
    if (end != Trace::kNone) ends_.push_back(end);
    --writers_;
    hasWritten_.notify_all();
  }
}

Trace::Mark WriteQueue::write(Piece piece, Trace::Mark after) {
  const Trace::Scope strand("write", {piece.queuedAt, after});
  if (positioned_ != nullptr) {
    positioned_->writeAt(piece.offset, piece.bytes);
  } else {
    file_.append(piece.bytes);
  }
  piece.owner = nullptr;
  return Trace::mark();
}

void WriteQueue::finish() {
  catchUp();
  const std::lock_guard lock(mutex_);
  OSMIA_CHECK(queued_.empty() && writers_ == 0 && !hasFailed_);
  Trace::continueAfter(ends_);
}

}  // namespace osmia::engine
