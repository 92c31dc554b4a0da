#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "core/runtime/memory_pool.h"
#include "executor/pipeline/pipeline.h"
#include "executor/pipeline/serial_queue.h"

namespace osmia::engine {

/// Puts the batches of all threads back in the order of their source.
///
/// It is the turn of the earliest task that has not ended. Its batches are delivered as they come, and those of later
/// tasks are held until their turn. Two limits keep what is held small:
/// 1. Past the allowance, no task begins but the one whose turn it is. The workers are free for other work.
/// 2. Past twice that, which takes tasks with very many rows, a task waits in consume().
class OrderedSink : public Sink {
 public:
  explicit OrderedSink(const StatementContext& context);

  void beginTask(size_t worker, Position position) final { positionOfWorker_[worker] = position; }
  void consume(size_t worker, const Batch& batch) final;
  void endTask(size_t worker) final;

  bool needsOrder() const final { return true; }
  void expectTask(Position position) final;
  bool hasRoomFor(Position position) final;
  void abort() override;

 protected:
  /// On any number of threads at once, before the batch waits its turn.
  virtual Batch prepare(const Batch& batch) = 0;
  /// One batch at a time, in order, with no lock held.
  virtual void deliver(Batch batch) = 0;
  /// On any number of threads at once, for work that deliver() has left to be done.
  virtual void afterDelivery() {}

  const StatementContext& context() const { return context_; }
  Trace::Mark lastDelivery() const { return deliveries_.lastEnd(); }

 private:
  struct HeldBatch {
    Batch rows;
    size_t bytes;
    Trace::Mark readyAt;
  };
  struct TaskRows {
    std::vector<HeldBatch> batches;
    bool hasEnded = false;
  };

  void deliverAndForget(HeldBatch batch);
  void waitForRoom(Position position);
  // These are called with mutex_ held.
  void queueWhatIsDue();
  bool isTurnOf(Position position) const { return tasks_.empty() || position <= tasks_.begin()->first; }
  size_t allowance() const;

  const StatementContext& context_;
  std::vector<Position> positionOfWorker_;
  SerialQueue deliveries_{"deliver"};

  /// Guards the rest.
  std::mutex mutex_;
  std::condition_variable hasAdvanced_;
  /// Those that are expected, until they have ended and their batches are queued for delivery.
  std::map<Position, TaskRows> tasks_;
  /// All batches that have not been delivered, and of those the bytes that are queued.
  MemoryReservation held_;
  size_t queuedBytes_ = 0;
  bool isAborted_ = false;
};

}  // namespace osmia::engine
