#include "executor/pipeline/serial_queue.h"

namespace osmia::engine {

void SerialQueue::post(std::function<void()> action, Trace::Mark readyAt) {
  const std::lock_guard lock(mutex_);
  posted_.push_back({std::move(action), readyAt});
}

size_t SerialQueue::drain() {
  std::unique_lock lock(mutex_);
  if (isAttended_ || posted_.empty()) return 0;
  isAttended_ = true;  // So it stays if an action throws.
  size_t count = 0;
  for (; !posted_.empty(); ++count) {
    Posted next = std::move(posted_.front());
    posted_.pop_front();
    const Trace::Scope strand(label_, {lastEnd_, next.readyAt});
    lock.unlock();

    next.action();
    const Trace::Mark end = Trace::mark();
    next.action = nullptr;

    lock.lock();
    lastEnd_ = end;
  }
  isAttended_ = false;
  return count;
}

Trace::Mark SerialQueue::lastEnd() const {
  const std::lock_guard lock(mutex_);
  return lastEnd_;
}

}  // namespace osmia::engine
