#include "core/io/write_queue.h"

#include "core/base/check.h"

namespace osmia::engine {

void WriteQueue::append(std::string_view bytes, std::shared_ptr<const void> owner) {
  if (bytes.empty()) return;
  const std::lock_guard lock(mutex_);
  queued_.push_back({size_, bytes, std::move(owner)});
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
    lock.unlock();
    try {
      write(std::move(piece));
    } catch (...) {
      lock.lock();
      hasFailed_ = true;
      hasWritten_.notify_all();
      throw;
    }
    lock.lock();
    --writers_;
    hasWritten_.notify_all();
  }
}

void WriteQueue::write(Piece piece) {
  if (positioned_ != nullptr) {
    positioned_->writeAt(piece.offset, piece.bytes);
  } else {
    file_.append(piece.bytes);
  }
}

void WriteQueue::finish() {
  catchUp();
  const std::lock_guard lock(mutex_);
  OSMIA_CHECK(queued_.empty() && writers_ == 0 && !hasFailed_);
}

}  // namespace osmia::engine
