#include <array>

#include "core/vector/reshape.h"
#include "executor/execution.h"
#include "executor/pipeline/ordered_sink.h"
#include "executor/spill/row_store.h"

namespace osmia::engine {
namespace {

/// Counts the rows in order, keeps those that are wanted, and then ends its input.
class LimitSink final : public OrderedSink {
 public:
  LimitSink(const Limit& limit, std::vector<Type> types, const StatementContext& context)
      : OrderedSink(context),
        toSkip_(limit.offset),
        toKeep_(limit.count),
        kept_(std::make_shared<RowStore>(std::move(types), std::make_shared<SpillFile>(context))) {}

  void finish() override { Trace::continueAfter(std::array{lastDelivery()}); }
  Source results() const { return scanRowStore(kept_); }

 private:
  Batch prepare(const Batch& batch) override { return compacted(batch); }

  void deliver(Batch batch) override {
    const size_t skipped = std::min<uint64_t>(toSkip_, batch.rowCount);
    const size_t taken = std::min<uint64_t>(toKeep_, batch.rowCount - skipped);
    kept_->appendChunk(taken == batch.rowCount ? std::move(batch) : compacted(slice(batch, skipped, taken)));
    toSkip_ -= skipped;
    toKeep_ -= taken;
    if (toKeep_ == 0) throw EnoughRows();
  }

  uint64_t toSkip_;
  uint64_t toKeep_;
  std::shared_ptr<RowStore> kept_;
};

}  // namespace

Stream openOperator(const Limit& limit, const ColumnSet& needed, Execution& execution) {
  const Columns layout = neededAmong(limit.input.columns(), needed);
  if (limit.count == 0) return Stream::from(layout, {}, noRows);

  Stream input = execution.open(limit.input, passThrough(layout));
  const bool isSorted = input.isSorted;
  const auto sink = std::make_shared<LimitSink>(limit, typesOf(layout), execution.context());
  Stream stream = throughSink(std::move(input), sink, layout, execution);
  stream.isSorted = isSorted;
  return stream;
}

}  // namespace osmia::engine
