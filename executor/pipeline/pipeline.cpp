#include "executor/pipeline/pipeline.h"

#include <deque>
#include <utility>

#include "core/vector/reshape.h"
#include "executor/pipeline/profile.h"

namespace osmia::engine {
namespace {

/// Where a worker's batches enter its chain of transforms, and where they leave it for the sink.
class Checkpoint final : public Consumer {
 public:
  Checkpoint(const StatementContext& context, const std::atomic<bool>& stopped, Consumer& next)
      : context_(context), stopped_(stopped), next_(next) {}

  void push(const Batch& batch) override {
    check();
    next_.push(batch);
  }
  void pushLazily(size_t rowCount, size_t columnCount, const Evaluator::FetchColumn& fetch) override {
    check();
    next_.pushLazily(rowCount, columnCount, fetch);
  }

 private:
  void check() const {
    context_.checkCancelled();
    if (stopped_.load(std::memory_order_relaxed)) throw EnoughRows();
  }

  const StatementContext& context_;
  const std::atomic<bool>& stopped_;
  Consumer& next_;
};

struct SinkInlet final : Consumer {
  SinkInlet(Sink& sink, size_t worker) : sink(sink), worker(worker) {}
  void push(const Batch& batch) override { sink.consume(worker, batch); }

  Sink& sink;
  size_t worker;
};

class Scheduler {
 public:
  Scheduler(Sink& sink, const StatementContext& context) : sink_(sink), context_(context) {}

  bool isStopped() const { return stopped_; }

  void run(const Pipeline& pipeline, size_t threads) {
    source_ = pipeline.open();
    // Looking ahead spares a small input the cost of waking threads.
    while (ahead_.size() < threads && source_) fetchTask();
    if (!ahead_.empty()) context_.runWorkers(ahead_.size(), [&](size_t worker) { work(pipeline, worker); });
    exhausted_ = nullptr;
  }

 private:
  void fetchTask() {
    if (Task task = source_()) return ahead_.push_back(std::move(task));
    exhausted_ = std::exchange(source_, nullptr);  // A source outlives its tasks.
  }

  Task takeTask(size_t worker) {
    const std::lock_guard lock(mutex_);
    if (stopped_) return nullptr;
    if (ahead_.empty() && source_) fetchTask();
    if (ahead_.empty()) return nullptr;
    Task task = std::move(ahead_.front());
    ahead_.pop_front();
    sink_.beginTask(worker, nextSequence_++);
    return task;
  }

  void work(const Pipeline& pipeline, size_t worker) {
    try {
      const ProfileScope scope(pipeline.sourceProfile);
      std::vector<std::unique_ptr<Consumer>> chain;
      chain.push_back(std::make_unique<SinkInlet>(sink_, worker));
      chain.push_back(std::make_unique<Checkpoint>(context_, stopped_, *chain.back()));
      for (auto transform = pipeline.transforms.rbegin(); transform != pipeline.transforms.rend(); ++transform)
        chain.push_back((*transform)(*chain.back()));
      Checkpoint entry(context_, stopped_, *chain.back());
      while (const Task task = takeTask(worker)) {
        task(entry);
        sink_.endTask(worker);
      }
    } catch (const EnoughRows&) {
      stop();
    } catch (...) {
      stop();
      throw;
    }
  }

  void stop() {
    stopped_ = true;
    sink_.abort();
  }

  Sink& sink_;
  const StatementContext& context_;
  std::mutex mutex_;
  Source source_;
  Source exhausted_;
  std::deque<Task> ahead_;
  uint64_t nextSequence_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

void Consumer::pushLazily(size_t rowCount, size_t columnCount, const Evaluator::FetchColumn& fetch) {
  Batch batch{.rowCount = rowCount};
  batch.columns.reserve(columnCount);
  for (size_t i = 0; i < columnCount; ++i) batch.columns.push_back(fetch(i));
  push(batch);
}

void Consumer::pushInSlices(const Batch& rows) {
  for (size_t begin = 0; begin < rows.rowCount; begin += kBatchSize)
    push(slice(rows, begin, std::min(kBatchSize, rows.rowCount - begin)));
}

Source countedSource(size_t count, std::function<void(size_t, Consumer&)> run) {
  return [count, run = std::make_shared<decltype(run)>(std::move(run)), next = size_t{0}]() mutable -> Task {
    if (next == count) return nullptr;
    return [run, index = next++](Consumer& out) { (*run)(index, out); };
  };
}

Stream Stream::from(Columns layout, Source source) {
  return {std::move(layout),
          {{.open = [source = std::move(source)] { return source; }, .sourceProfile = ProfileScope::current()}}};
}

void Stream::addTransform(const Transform& transform, Columns newLayout) {
  for (Pipeline& pipeline : pipelines) pipeline.transforms.push_back(transform);
  layout = std::move(newLayout);
}

void run(Stream stream, Sink& sink, const StatementContext& context, bool onOneThread) {
  const ProfileScope waiting(nullptr);
  Scheduler scheduler(sink, context);
  for (Pipeline& pipeline : stream.pipelines) {
    if (scheduler.isStopped()) return;
    scheduler.run(pipeline, onOneThread ? 1 : context.threadCount());
    pipeline = {};
  }
}

void run(Stream stream, const StatementContext& context, const std::function<void(size_t, const Batch&)>& consume,
         bool onOneThread) {
  struct FunctionSink final : Sink {
    explicit FunctionSink(const std::function<void(size_t, const Batch&)>& function) : function(function) {}
    void consume(size_t worker, const Batch& batch) override { function(worker, batch); }

    const std::function<void(size_t, const Batch&)>& function;
  } sink(consume);
  run(std::move(stream), sink, context, onOneThread);
}

}  // namespace osmia::engine
