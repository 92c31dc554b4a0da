#include "executor/pipeline/ordered_sink.h"

#include <utility>

#include "core/base/check.h"
#include "core/runtime/thread_pool.h"

namespace osmia::engine {

OrderedSink::OrderedSink(const StatementContext& context)
    : context_(context), positionOfWorker_(context.threadCount()), held_(context.memory()) {}

size_t OrderedSink::allowance() const {
  constexpr size_t kMostPerThread = size_t{32} << 20;
  return std::min(context_.memory().workingMemory() / 4, kMostPerThread) * context_.threadCount();
}

void OrderedSink::expectTask(Position position) {
  const std::lock_guard lock(mutex_);
  OSMIA_CHECK(tasks_.empty() || position > tasks_.begin()->first);
  tasks_.try_emplace(position);
}

bool OrderedSink::hasRoomFor(Position position) {
  const std::lock_guard lock(mutex_);
  return isTurnOf(position) || held_.bytes() <= allowance();
}

void OrderedSink::consume(size_t worker, const Batch& batch) {
  const Position position = positionOfWorker_[worker];
  HeldBatch prepared{prepare(batch), bytesToHold(batch), Trace::mark()};
  {
    const std::lock_guard lock(mutex_);
    held_.add(prepared.bytes);
    tasks_.at(position).batches.push_back(std::move(prepared));
    queueWhatIsDue();
  }
  deliveries_.drain();
  afterDelivery();
  waitForRoom(position);
}

void OrderedSink::endTask(size_t worker) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.at(positionOfWorker_[worker]).hasEnded = true;
    queueWhatIsDue();
    hasAdvanced_.notify_all();
  }
  deliveries_.drain();
  afterDelivery();
}

void OrderedSink::abort() {
  const std::lock_guard lock(mutex_);
  isAborted_ = true;
  hasAdvanced_.notify_all();
}

void OrderedSink::queueWhatIsDue() {
  while (!tasks_.empty()) {
    TaskRows& first = tasks_.begin()->second;
    for (HeldBatch& batch : std::exchange(first.batches, {})) {
      queuedBytes_ += batch.bytes;
      const Trace::Mark readyAt = batch.readyAt;
      deliveries_.post([this, batch = std::move(batch)]() mutable { deliverAndForget(std::move(batch)); }, readyAt);
    }
    if (!first.hasEnded) return;
    tasks_.erase(tasks_.begin());
  }
}

void OrderedSink::deliverAndForget(HeldBatch batch) {
  deliver(std::move(batch.rows));
  const std::lock_guard lock(mutex_);
  held_.release(batch.bytes);
  queuedBytes_ -= batch.bytes;
  // Those who wait are woken when there is room for a while, and not for every batch.
  if (queuedBytes_ == 0) hasAdvanced_.notify_all();
}

/// The task whose turn it is waits only for the delivery of what is queued, which some other thread is seeing to. So
/// every wait ends.
void OrderedSink::waitForRoom(Position position) {
  const auto hasRoom = [&] {
    return isAborted_ || held_.bytes() <= 2 * allowance() || (isTurnOf(position) && queuedBytes_ <= allowance());
  };
  std::unique_lock lock(mutex_);
  if (hasRoom()) return;
  const Account::Scope chargedToNobody(nullptr);
  const ThreadPool::Blocking blocking;
  hasAdvanced_.wait(lock, hasRoom);
}

}  // namespace osmia::engine
