#include "executor/executor.h"

#include <utility>

#include "core/vector/reshape.h"
#include "executor/execution.h"
#include "executor/pipeline/ordered_sink.h"
#include "storage/table/table_writer.h"

namespace osmia::engine {
namespace {

/// Gathers rows, in order, into chunks that any thread encodes and that are then appended in order again.
class WriterSink final : public OrderedSink {
 public:
  WriterSink(RowWriter& writer, std::vector<Type> types, const StatementContext& context)
      : OrderedSink(context),
        writer_(writer),
        types_(std::move(types)),
        chunkBytes_(rowGroupBytes(context)),
        memory_(context) {
    memory_.resize(2 * chunkBytes_ * context.threadCount());
  }

  uint64_t finish() {
    closeChunk();
    afterDelivery();
    return rowCount_;
  }

 private:
  struct Chunk {
    uint64_t number = 0;
    std::vector<Batch> batches;
    size_t rows = 0;
    size_t bytes = 0;
  };

  Batch prepare(const Batch& batch) override { return batch.rowCount < kBatchSize / 4 ? compacted(batch) : batch; }

  void deliver(Batch batch) override {
    constexpr size_t kOverheadPerColumn = 256;
    const size_t bytes = batch.estimatedBytes() + batch.columns.size() * kOverheadPerColumn;
    if (open_.rows + batch.rowCount > kRowGroupRows || open_.bytes + bytes > chunkBytes_) closeChunk();
    open_.rows += batch.rowCount;
    open_.bytes += bytes;
    rowCount_ += batch.rowCount;
    open_.batches.push_back(std::move(batch));
  }

  void closeChunk() {
    if (open_.rows == 0) return;
    const uint64_t next = open_.number + 1;
    const std::lock_guard lock(queueMutex_);
    closed_.push_back(std::exchange(open_, {next}));
  }

  std::optional<Chunk> takeClosedChunk() {
    const std::lock_guard lock(queueMutex_);
    if (closed_.empty()) return std::nullopt;
    Chunk chunk = std::move(closed_.front());
    closed_.pop_front();
    return chunk;
  }

  void afterDelivery() override {
    while (std::optional<Chunk> chunk = takeClosedChunk()) {
      RowWriter::Append append = writer_.encode(concatenate(types_, std::exchange(chunk->batches, {})));
      const std::lock_guard lock(appendMutex_);
      encoded_.emplace(chunk->number, std::move(append));
      // A chunk whose append fails stays missing, so none after it is appended.
      while (auto next = encoded_.extract(nextToAppend_)) {
        next.mapped()();
        ++nextToAppend_;
      }
    }
  }

  RowWriter& writer_;
  std::vector<Type> types_;
  size_t chunkBytes_;
  OperatorMemory memory_;
  Chunk open_;
  uint64_t rowCount_ = 0;
  std::mutex queueMutex_;
  std::deque<Chunk> closed_;
  std::mutex appendMutex_;
  std::map<uint64_t, RowWriter::Append> encoded_;
  uint64_t nextToAppend_ = 0;
};

}  // namespace

void streamRows(const Plan& plan, const Columns& columns, PlanContext& context,
                const std::function<void(Batch)>& deliver) {
  Execution execution(context, false);
  runInOrder(execution.open(plan, passThrough(columns)), context.statement(), deliver);
}

PlanRunner::PlanRunner(PlanContext& context, bool isProfiled)
    : execution_(std::make_unique<Execution>(context, isProfiled)) {}

PlanRunner::~PlanRunner() = default;

void PlanRunner::share(const SharedPlan& shared) { computeSharedRows(shared, *execution_); }

uint64_t PlanRunner::write(const Plan& plan, const Columns& columns, RowWriter& writer) {
  Stream rows = execution_->open(plan, passThrough(columns));
  WriterSink sink(writer, typesOf(columns), execution_->context());
  run(std::move(rows), sink, execution_->context());
  return sink.finish();
}

void PlanRunner::discard(const Plan& plan, const Columns& columns) {
  run(execution_->open(plan, passThrough(columns)), execution_->context(), [](size_t, const Batch&) {});
}

std::vector<std::string> PlanRunner::explainLast() const { return execution_->explain(); }

}  // namespace osmia::engine
