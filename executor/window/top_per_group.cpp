// Each thread first drops what it can from its own rows, which is nearly everything when the groups are few. What is
// left goes into partitions by group, and each of those is cut once more, now exactly.

#include <algorithm>
#include <utility>

#include "core/vector/reshape.h"
#include "executor/aggregate/group_table.h"
#include "executor/sort/row_order.h"
#include "executor/spill/partitioned_rows.h"

namespace osmia::engine {
namespace {

using Ranking = WindowCall::Kind;

/// Its rows start with the group's keys.
struct Cutter {
  std::vector<Type> keyTypes;
  SortColumns orderBy;
  Ranking ranking;
  size_t count;

  Selection keptRows(const Batch& rows) const {
    GroupTable table(keyTypes);
    Selection groups;
    for (size_t begin = 0; begin < rows.rowCount; begin += kBatchSize) {
      const Batch part = slice(rows, begin, std::min(kBatchSize, rows.rowCount - begin));
      groups.resize(begin + part.rowCount);
      std::ranges::copy(table.insert(part.columns, part.rowCount), &groups[begin]);
    }
    const RowOrder order(rows, orderBy);
    return count == 1 && ranking == Ranking::RowNumber ? firstOfEach(groups, table.size(), order)
                                                       : bestOfEach(groups, table.size(), order);
  }

  static Selection firstOfEach(const Selection& groups, size_t groupCount, const RowOrder& order) {
    Selection best(groupCount);
    uint32_t groupsSeen = 0;
    for (uint32_t row = 0; row < groups.size(); ++row) {
      uint32_t& first = best[groups[row]];
      const bool isNew = groups[row] == groupsSeen;
      groupsSeen += isNew ? 1 : 0;
      if (isNew || order.compare(row, first) < 0) first = row;
    }
    return best;
  }

  Selection bestOfEach(const Selection& groups, size_t groupCount, const RowOrder& order) const {
    const Selection ends(groupCount, 0);
    for (const uint32_t group : groups) ++ends[group];
    uint32_t start = 0;
    for (uint32_t& end : ends) start += std::exchange(end, start);
    Selection rows(groups.size());
    for (uint32_t row = 0; row < groups.size(); ++row) rows[ends[groups[row]]++] = row;

    uint32_t* kept = rows.data();
    uint32_t* begin = rows.data();
    for (const uint32_t end : ends) {
      kept = std::move(begin, moveBestToFront(begin, &rows[end], order), kept);
      begin = &rows[end];
    }
    rows.resize(kept - rows.data());
    return rows;
  }

  /// Returns the end of the rows to keep.
  uint32_t* moveBestToFront(uint32_t* begin, uint32_t* end, const RowOrder& order) const {
    if (static_cast<size_t>(end - begin) <= count) return end;
    const auto comesFirst = [&](uint32_t left, uint32_t right) {
      return std::pair(order.compare(left, right), left) < std::pair(0, right);
    };
    uint32_t* cut = begin;
    // For dense_rank, ties leave places open, which further rounds fill.
    for (size_t places = count; places > 0 && cut < end;) {
      uint32_t* const roundStart = cut;
      cut += std::min<size_t>(places, end - cut);
      std::partial_sort(roundStart, cut, end, comesFirst);
      if (ranking == Ranking::RowNumber) break;
      for (const uint32_t* row = roundStart; row < cut; ++row)
        places -= ranking == Ranking::Rank || row == roundStart || order.compare(row[-1], *row) != 0 ? 1 : 0;
      cut = std::partition(cut, end, [&, last = cut[-1]](uint32_t row) { return order.compare(row, last) == 0; });
    }
    return cut;
  }
};

class TopPerGroupState {
 public:
  TopPerGroupState(Cutter cutter, const std::vector<Type>& types, const StatementContext& context)
      : cutter_(std::move(cutter)), context_(context), partitions_(types, cutter_.keyTypes.size(), context) {
    while (workers_.size() < context.threadCount()) workers_.push_back({BatchBuilder(types)});
  }

  void consume(size_t index, const Batch& batch) {
    constexpr size_t kRowsPerCut = 32 * kBatchSize;
    Worker& worker = workers_[index];
    if (worker.isPassingRowsOn) return partitions_.add(index, batch);
    worker.rows.append(batch);
    if (worker.rows.size() < kRowsPerCut && worker.rows.memoryBytes() < workingMemory(context_) / 2) return;
    const Batch rows = worker.rows.finish();
    const Selection kept = cutter_.keptRows(rows);
    worker.isPassingRowsOn = 2 * kept.size() > rows.rowCount;
    4 * kept.size() > rows.rowCount ? partitions_.add(index, take(rows, kept)) : worker.rows.appendRows(rows, kept);
  }

  size_t finish() {
    context_.parallelFor(workers_.size(), [&](size_t worker) {
      const Batch rows = workers_[worker].rows.finish();
      if (rows.rowCount > 0) partitions_.add(worker, take(rows, cutter_.keptRows(rows)));
    });
    return partitions_.partitionCount();
  }

  void push(size_t partition, const std::vector<size_t>& positions, Consumer& out) {
    partitions_.forEachPart(partition, [&](RowStore& part) {
      const Batch rows = part.drainWhole();
      out.pushInSlices(take(pickColumns(rows, positions), cutter_.keptRows(rows)));
    });
  }

 private:
  struct alignas(64) Worker {
    BatchBuilder rows;
    bool isPassingRowsOn = false;
  };

  Cutter cutter_;
  const StatementContext& context_;
  std::vector<Worker> workers_;
  PartitionedRows partitions_;
};

}  // namespace

Stream openOperator(const TopPerGroup& top, const ColumnSet& needed, Execution& execution) {
  InputLayout layout(execution.plans());
  layout.addKeys(top.partitionBy);
  const Cutter cutter{layout.types(), addSortKeys(layout, top.orderBy), top.ranking, top.count};
  const Columns output = neededAmong(top.input.columns(), needed);
  const std::vector<size_t> positions = layout.add(output);
  const auto state = std::make_shared<TopPerGroupState>(cutter, layout.types(), execution.context());
  run(execution.open(top.input, layout.assignments()), execution.context(),
      [&](size_t worker, const Batch& batch) { state->consume(worker, batch); });
  return Stream::from(output, countedSource(state->finish(), [state, positions](size_t partition, Consumer& out) {
                        state->push(partition, positions, out);
                      }));
}

}  // namespace osmia::engine
