#include "executor/join/spilled_join.h"

#include <utility>

#include "core/vector/reshape.h"
#include "executor/join/join_probe.h"

namespace osmia::engine {
namespace {

class LeftCollector final : public Consumer {
 public:
  LeftCollector(PartitionedRows& rows, size_t worker) : rows_(rows), worker_(worker) {}
  void push(const Batch& batch) override { rows_.add(worker_, batch); }

 private:
  PartitionedRows& rows_;
  size_t worker_;
};

/// The chunks from `next` on for as long as their table fits in `memory`, but at least one if any is left.
std::vector<Batch> readBlock(const JoinShape& shape, const RowStore& rows, size_t& next, size_t memory) {
  std::vector<Batch> block;
  for (size_t bytes = 0; next < rows.chunkCount(); ++next) {
    bytes += JoinTable::bytesToBuild(shape, rows.rowCountOf(next), rows.bytesOf(next));
    if (bytes > memory && !block.empty()) break;
    block.push_back(rows.read(next));
  }
  return block;
}

}  // namespace

SpilledJoin::SpilledJoin(const JoinShape& shape, std::vector<RowStore>& rightOfWorker, const StatementContext& context)
    : shape_(shape),
      context_(context),
      right_(shape.rightTypes, Partitioning::first(shape.keyCount(), context), context),
      left_(shape.leftTypes, right_.partitioning(), context) {
  context.parallelFor("partition build", rightOfWorker.size(), [&](size_t worker) {
    rightOfWorker[worker].drain([&](const Batch& chunk) { right_.add(worker, chunk); });
  });
  right_.spill();
}

std::unique_ptr<Consumer> SpilledJoin::makeLeftCollector(size_t worker) {
  return std::make_unique<LeftCollector>(left_, worker);
}

Source SpilledJoin::results() {
  return countedSource(left_.partitionCount(), [this](size_t partition, TaskOutput& out) {
    joinAll({takePart(left_, right_, partition)}, out);
  });
}

SpilledJoin::Part SpilledJoin::takePart(PartitionedRows& left, PartitionedRows& right, size_t partition) {
  const auto leftRows = std::make_shared<RowStore>(left.take(partition));
  return {leftRows, std::make_shared<RowStore>(right.take(partition)), 0, leftRows->chunkCount(),
          left.partitioning().next()};
}

bool SpilledJoin::isTooLarge(const RowStore& right) const {
  return JoinTable::bytesToBuild(shape_, right.rowCount(), right.bytes()) > context_.memory().workingMemory();
}

/// Before it joins a part, it leaves those that follow to other threads.
void SpilledJoin::joinAll(Parts parts, TaskOutput& out) const {
  while (!parts.empty()) {
    const Part part = std::move(parts.front());
    parts.pop_front();
    if (part.left->rowCount() == 0 && !shape_.keepsUnmatchedRight()) continue;

    const Parts smaller = part.finer && isTooLarge(*part.right) ? repartition(part) : splitLeftRows(part);
    if (!smaller.empty()) {
      parts.insert(parts.begin(), smaller.begin(), smaller.end());
      continue;
    }
    if (!parts.empty() && out.mayFork())
      out.fork([this, rest = std::exchange(parts, {})](TaskOutput& next) mutable { joinAll(std::move(rest), next); });
    join(part, out);
  }
}

SpilledJoin::Parts SpilledJoin::repartition(const Part& part) const {
  const size_t rightRowCount = part.right->rowCount();
  PartitionedRows left = PartitionedRows::of(*part.left, *part.finer, context_);
  PartitionedRows right = PartitionedRows::of(*part.right, *part.finer, context_);
  Parts parts;
  for (size_t partition = 0; partition < left.partitionCount(); ++partition) {
    Part& smaller = parts.emplace_back(takePart(left, right, partition));
    if (smaller.right->rowCount() > rightRowCount / 4 * 3) smaller.finer.reset();  // They mostly have one key.
  }
  return parts;
}

/// Gives several threads some of the left rows each, where those are far more work than building the tables again.
/// None if the part is to be joined as it is.
SpilledJoin::Parts SpilledJoin::splitLeftRows(const Part& part) const {
  const size_t chunkCount = part.left->chunkCount();
  const bool isSplitAlready = part.leftEnd - part.leftBegin < chunkCount;
  if (isSplitAlready || shape_.tracksRightMatches()) return {};

  const size_t worthSplitting =
      isTooLarge(*part.right) ? chunkCount : part.left->bytes() / (4 * part.right->bytes() + (size_t{4} << 20));
  const size_t count = std::min({worthSplitting, chunkCount, context_.threadCount()});
  Parts parts;
  for (size_t i = 0; i < count && count > 1; ++i)
    parts.push_back({part.left, part.right, chunkCount * i / count, chunkCount * (i + 1) / count, std::nullopt});
  return parts;
}

void SpilledJoin::join(const Part& part, Consumer& out) const {
  const auto forEachLeftBatch = [&](const std::function<void(const Batch&)>& visit) {
    for (size_t index = part.leftBegin; index < part.leftEnd; ++index) {
      const Batch chunk = part.left->read(index);
      for (size_t begin = 0; begin < chunk.rowCount; begin += kBatchSize)
        visit(slice(chunk, begin, std::min(kBatchSize, chunk.rowCount - begin)));
    }
  };

  // Only with several blocks is there anything to remember: a byte for each left row.
  PodArray<Outcome> outcomes;
  MemoryReservation outcomesMemory(context_.memory());
  size_t nextChunk = 0;
  do {
    const bool isFirstBlock = nextChunk == 0;
    JoinTable table(shape_, readBlock(shape_, *part.right, nextChunk, context_.memory().workingMemory()), context_);
    const bool isLastBlock = nextChunk == part.right->chunkCount();
    const std::unique_ptr<JoinProbe> probe = makeJoinProbe(table, context_, out);

    size_t firstRow = 0;
    forEachLeftBatch([&](const Batch& left) {
      context_.checkCancelled();
      context_.memory().noteProgress();
      if (isFirstBlock && isLastBlock) return probe->push(left);
      if (isFirstBlock) {
        outcomes.resize(firstRow + left.rowCount, Outcome::NoMatch);
        outcomesMemory.resize(outcomes.memoryBytes());
      }
      const std::span<Outcome> ofBatch(outcomes.data() + firstRow, left.rowCount);
      probe->match(left, ofBatch);
      if (isLastBlock) probe->conclude(left, ofBatch);
      firstRow += left.rowCount;
    });
    for (size_t task = 0; task < table.lastTaskCount(); ++task) table.pushLastRows(task, out);
  } while (nextChunk < part.right->chunkCount());
}

}  // namespace osmia::engine
