// Share and SharedScan: rows that are computed once and read several times.

#include "executor/execution.h"
#include "executor/spill/row_store.h"

namespace osmia::engine {
namespace {

/// Each worker stores its own rows, and the chunks are put in order afterwards, so no thread waits for another.
class SharedRowsSink final : public Sink {
 public:
  SharedRowsSink(const std::vector<Type>& types, const StatementContext& context)
      : stores_(makeWorkerStores(types, context)) {}

  void beginTask(size_t worker, Position position) override { stores_[worker].setPosition(position); }
  void consume(size_t worker, const Batch& batch) override { stores_[worker].append(batch); }
  void finish() override { rows_ = std::make_shared<RowStore>(mergeStores(stores_)); }

  std::shared_ptr<const RowStore> rows() const { return rows_; }

 private:
  std::vector<RowStore> stores_;
  std::shared_ptr<const RowStore> rows_;
};

}  // namespace

void openSharedPlan(const SharedPlan& shared, Execution& execution) {
  const auto sink = std::make_shared<SharedRowsSink>(typesOf(shared.columns), execution.context());
  const Event computed = execution.graph().addSink(execution.open(shared.plan, passThrough(shared.columns)), sink);
  execution.sharedRows[shared.id] = {[sink] { return sink->rows(); }, computed, shared.columns};
}

Stream openOperator(const Share& share, const ColumnSet& needed, Execution& execution) {
  const Columns layout = neededAmong(share.left.columns(), sharedColumnsReadBy(share.right, share.id));
  openSharedPlan({share.id, share.left, layout}, execution);
  Stream stream = execution.open(share.right, needed);
  execution.sharedRows.erase(share.id);  // From here on, the rows live as long as a pipeline that reads them.
  return stream;
}

Stream openOperator(const SharedScan& scan, const ColumnSet& needed, Execution& execution) {
  const Execution::SharedRows& shared = execution.sharedRows.at(scan.id);
  Stream stream = Stream::from(shared.layout, {shared.computed}, [rows = shared.rows] { return scanRowStore(rows()); });
  return filterAndProject(std::move(stream), booleanLiteral(true), renaming(scan.columns, scan.sources, needed),
                          execution);
}

}  // namespace osmia::engine
