#include "executor/pipeline/ordered_sink.h"

#include <utility>

#include "core/vector/vector_builder.h"

namespace osmia::engine {

OrderedSink::OrderedSink(const StatementContext& context)
    : mostWaitingBytes_(std::min(context.memory().limit() / 16, context.threadCount() * (size_t{32} << 20))),
      tasks_(context.threadCount()) {}

void OrderedSink::consume(size_t worker, const Batch& batch) {
  constexpr size_t kOverheadPerColumn = 512;
  Waiting& task = tasks_[worker];
  task.batches.push_back(prepare(batch));
  const size_t bytes = batch.estimatedBytes() + (batch.columns.size() + 1) * kOverheadPerColumn;
  {
    std::unique_lock lock(mutex_);
    task.bytes += bytes;
    waitingBytes_ += bytes;
    advanced_.wait(lock, [&] { return aborted_ || task.sequence == turn_ || waitingBytes_ <= mostWaitingBytes_; });
    if (aborted_) throw EnoughRows();
    if (task.sequence == turn_) deliverAll(task);
  }
  afterDelivery();
}

void OrderedSink::endTask(size_t worker) {
  {
    const std::lock_guard lock(mutex_);
    if (aborted_) throw EnoughRows();
    const uint64_t sequence = tasks_[worker].sequence;
    finished_[sequence] = std::exchange(tasks_[worker], {});
    for (; !finished_.empty() && finished_.begin()->first == turn_; ++turn_) {
      deliverAll(finished_.begin()->second);
      finished_.erase(finished_.begin());
    }
    advanced_.notify_all();
  }
  afterDelivery();
}

void OrderedSink::abort() {
  const std::lock_guard lock(mutex_);
  aborted_ = true;
  advanced_.notify_all();
}

void OrderedSink::deliverAll(Waiting& waiting) {
  aborted_ = true;  // So it stays if deliver() throws, and nothing is delivered after that.
  for (Batch& batch : waiting.batches) deliver(std::move(batch));
  aborted_ = false;
  waiting.batches.clear();
  waitingBytes_ -= std::exchange(waiting.bytes, 0);
}

void runInOrder(Stream stream, const StatementContext& context, const std::function<void(Batch)>& deliver) {
  class FunctionSink final : public OrderedSink {
   public:
    FunctionSink(const StatementContext& context, const std::function<void(Batch)>& function)
        : OrderedSink(context), function_(function) {}

   private:
    Batch prepare(const Batch& batch) override { return batch.rowCount < kBatchSize / 8 ? compacted(batch) : batch; }
    void deliver(Batch batch) override { function_(std::move(batch)); }

    const std::function<void(Batch)>& function_;
  } sink(context, deliver);
  run(std::move(stream), sink, context);
}

Batch compacted(const Batch& batch) {
  Batch copy{.rowCount = batch.rowCount};
  for (const VectorPtr& column : batch.columns) {
    VectorBuilder builder(column->type(), batch.rowCount);
    builder.appendRange(*column, 0, batch.rowCount);
    copy.columns.push_back(builder.finish());
  }
  return copy;
}

}  // namespace osmia::engine
