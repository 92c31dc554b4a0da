// Each thread aggregates into a table of its own. A table that outgrows the cache is emptied into partitions as saved
// states; and if it did not even halve the rows, the thread sends its further input to the partitions as it is. Each
// partition is then aggregated by one thread. Tables that never outgrow the cache are merged without partitions:
// small ones by one thread, and others by all, each for a share of the keys.

#include "executor/aggregate/state_exchange.h"
#include "executor/spill/partitioned_rows.h"

namespace osmia::engine {
namespace {

constexpr size_t kMostLocalGroups = 200'000;
constexpr size_t kMostGroupsMergedAlone = 16'000;

class Aggregation {
 public:
  Aggregation(AggregateShape shape, const StatementContext& context)
      : shape_(std::move(shape)),
        context_(context),
        workers_(context.threadCount()),
        saved_(shape_.savedTypes(), shape_.keyTypes.size(), context),
        unaggregated_(shape_.inputTypes, shape_.keyTypes.size(), context) {}

  void consume(size_t index, const Batch& batch) {
    Worker& worker = workers_[index];
    if (worker.isPassingRowsOn) return unaggregated_.add(index, batch);
    if (!worker.states) worker.states.emplace(shape_, context_, worker.expectedGroups);
    worker.states->addInput(batch);
    worker.rowCount += batch.rowCount;
    const bool isFull =
        worker.states->size() > kMostLocalGroups || worker.states->memoryBytes() > workingMemory(context_);
    if (!isFull || shape_.keyTypes.empty()) return;
    if (worker.states->size() > kMostLocalGroups) worker.expectedGroups = kMostLocalGroups;
    worker.isPassingRowsOn = worker.rowCount < 2 * worker.states->size();
    emptyIntoPartitions(index);
  }

  /// Returns the number of tasks that the result comes in.
  size_t finish() {
    size_t groups = 0;
    size_t tables = 0;
    size_t bytes = 0;
    for (const Worker& worker : workers_) {
      if (!worker.states) continue;
      groups += worker.states->size();
      bytes = std::max(bytes, worker.states->memoryBytes());
      ++tables;
    }
    if (!isPartitioned_ && (groups <= kMostGroupsMergedAlone || tables == 1)) return 1;
    if (isPartitioned_ || 2 * bytes > workingMemory(context_)) {
      context_.parallelFor(workers_.size(), [&](size_t worker) { emptyIntoPartitions(worker); });
      return saved_.partitionCount();
    }
    exchange_.emplace(shape_.keyTypes.size(), context_);
    context_.parallelFor(workers_.size(), [&](size_t worker) {
      if (workers_[worker].states) exchange_->give(worker, *workers_[worker].states);
      workers_[worker].states.reset();
    });
    return exchange_->shareCount();
  }

  void pushResults(size_t task, Consumer& out) {
    if (isPartitioned_) return pushPartition(saved_, unaggregated_, task, out);
    if (exchange_) {
      GroupedStates share(shape_, context_, exchange_->leastGroupsOf(task));
      exchange_->mergeShare(task, share);
      return share.pushResults(out);
    }
    std::optional<GroupedStates>* total = nullptr;
    for (Worker& worker : workers_) {
      if (!worker.states) continue;
      if (total == nullptr) total = &worker.states;
      if (total != &worker.states) worker.states->save([&](const Batch& saved) { (*total)->addSaved(saved); });
    }
    total != nullptr ? (*total)->pushResults(out) : GroupedStates(shape_, context_).pushResults(out);
  }

 private:
  struct alignas(64) Worker {
    std::optional<GroupedStates> states;
    size_t rowCount = 0;
    size_t expectedGroups = 0;
    bool isPassingRowsOn = false;
  };

  void emptyIntoPartitions(size_t index) {
    Worker& worker = workers_[index];
    isPartitioned_ = true;
    if (worker.states) worker.states->save([&](const Batch& saved) { saved_.add(index, saved); });
    worker.states.reset();
    worker.rowCount = 0;
  }

  /// Saved states come from earlier rows than unaggregated ones, so they go first.
  void pushPartition(PartitionedRows& allSaved, PartitionedRows& allUnaggregated, size_t partition,
                     Consumer& out) const {
    RowStore saved = allSaved.take(partition);
    RowStore unaggregated = allUnaggregated.take(partition);
    if (allSaved.isTooLarge(saved) || allUnaggregated.isTooLarge(unaggregated)) {
      PartitionedRows savedParts = allSaved.spread(saved);
      PartitionedRows unaggregatedParts = allUnaggregated.spread(unaggregated);
      for (size_t part = 0; part < savedParts.partitionCount(); ++part)
        pushPartition(savedParts, unaggregatedParts, part, out);
      return;
    }
    // Partitions are much alike, so the last one tells how large a table this one needs.
    GroupedStates states(shape_, context_,
                         std::min(groupsInLastPartition_.load(), saved.rowCount() + unaggregated.rowCount()));
    saved.drain([&](const Batch& rows) { states.addSaved(rows); });
    unaggregated.drain([&](const Batch& rows) { states.addInput(rows); });
    groupsInLastPartition_ = states.size();
    states.pushResults(out);
  }

  AggregateShape shape_;
  const StatementContext& context_;
  std::vector<Worker> workers_;
  std::atomic<bool> isPartitioned_ = false;
  mutable std::atomic<size_t> groupsInLastPartition_ = 0;
  std::optional<StateExchange> exchange_;
  PartitionedRows saved_;
  PartitionedRows unaggregated_;
};

}  // namespace

Stream openOperator(const Aggregate& aggregate, const ColumnSet& /*needed*/, Execution& execution) {
  InputLayout layout(execution.plans());
  layout.addKeys(valuesOf(aggregate.keys));
  AggregateShape shape{.keyTypes = layout.types()};
  Columns output = columnsOf(aggregate.keys);
  for (const AggregateCall& call : aggregate.calls) {
    shape.calls.push_back({call, layout.add(call.function.arguments)});
    if (!conjunctsOf(call.filter).empty()) shape.calls.back().filter = layout.add(call.filter);
    output.push_back(call.column);
  }
  shape.inputTypes = layout.types();

  Stream input = execution.open(aggregate.input, layout.assignments());
  const auto aggregation = std::make_shared<Aggregation>(std::move(shape), execution.context());
  // collect_list and first are expected to see a sorted subquery's rows in their order.
  const bool keepsOrder = input.isSorted;
  run(
      std::move(input), execution.context(),
      [&](size_t worker, const Batch& batch) { aggregation->consume(worker, batch); }, keepsOrder);
  return Stream::from(std::move(output),
                      countedSource(aggregation->finish(), [aggregation](size_t task, Consumer& out) {
                        aggregation->pushResults(task, out);
                      }));
}

}  // namespace osmia::engine
