#pragma once

#include <condition_variable>
#include <map>

#include "executor/pipeline/pipeline.h"

namespace osmia::engine {

/// Puts the batches of all threads back in the order of their source. A thread that is too far ahead waits.
class OrderedSink : public Sink {
 public:
  explicit OrderedSink(const StatementContext& context);

  void consume(size_t worker, const Batch& batch) final;
  void beginTask(size_t worker, uint64_t sequence) final { tasks_[worker].sequence = sequence; }
  void endTask(size_t worker) final;
  void abort() final;

 protected:
  /// On any number of threads at once, before the batch waits its turn.
  virtual Batch prepare(const Batch& batch) { return batch; }
  /// One batch at a time, in order.
  virtual void deliver(Batch batch) = 0;
  /// On any number of threads at once, for work that deliver() has left to be done.
  virtual void afterDelivery() {}

 private:
  struct Waiting {
    uint64_t sequence = 0;
    std::vector<Batch> batches;
    size_t bytes = 0;
  };

  void deliverAll(Waiting& waiting);

  size_t mostWaitingBytes_;
  std::vector<Waiting> tasks_;
  std::mutex mutex_;
  std::condition_variable advanced_;
  std::map<uint64_t, Waiting> finished_;
  uint64_t turn_ = 0;
  size_t waitingBytes_ = 0;
  bool aborted_ = false;
};

/// Runs a stream, and calls `deliver` with one batch at a time, in order.
void runInOrder(Stream stream, const StatementContext& context, const std::function<void(Batch)>& deliver);

/// A copy that keeps nothing else alive, such as the rest of a block whose other rows a filter has dropped.
Batch compacted(const Batch& batch);

}  // namespace osmia::engine
