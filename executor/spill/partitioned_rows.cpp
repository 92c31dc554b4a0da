#include "executor/spill/partitioned_rows.h"

#include <algorithm>

#include "core/vector/reshape.h"
#include "executor/spill/row_buckets.h"

namespace osmia::engine {
namespace {

constexpr size_t kSmallestChunk = size_t{16} << 10;
constexpr size_t kLargestChunk = size_t{128} << 10;

/// A worker has an open chunk for every partition, and together they may take a quarter of its working memory.
size_t bytesForOpenChunks(const StatementContext& context) { return context.memory().workingMemory() / 4; }

}  // namespace

Partitioning Partitioning::first(size_t keyCount, const StatementContext& context) {
  constexpr unsigned kFewestBits = 5;
  constexpr size_t kManyThreads = 32;
  // More partitions even out the threads' work, but leave each fewer rows of a batch.
  unsigned bits = context.threadCount() > kManyThreads ? 8 : 7;
  while (bits > kFewestBits && (bytesForOpenChunks(context) >> bits) < kSmallestChunk) --bits;
  return {keyCount, 0, bits};
}

std::optional<Partitioning> Partitioning::next() const {
  constexpr unsigned kBitsPerRound = 4;
  constexpr unsigned kMostBits = 24;  // Hash tables choose their slots by the 32 bits below these.
  if (keyCount == 0 || usedBits + bits + kBitsPerRound > kMostBits) return std::nullopt;
  return Partitioning{keyCount, usedBits + bits, kBitsPerRound};
}

PartitionedRows::PartitionedRows(std::vector<Type> types, Partitioning partitioning, const StatementContext& context)
    : types_(std::move(types)),
      partitioning_(partitioning),
      chunkBytes_(std::clamp(bytesForOpenChunks(context) / partitionCount(), kSmallestChunk, kLargestChunk)),
      file_(std::make_shared<SpillFile>(context)),
      storesOfWorker_(context.threadCount()) {}

PartitionedRows PartitionedRows::of(RowStore& rows, Partitioning partitioning, const StatementContext& context) {
  PartitionedRows partitions(rows.types(), partitioning, context);
  rows.drain([&](const Batch& chunk) { partitions.add(0, chunk); });
  return partitions;
}

void PartitionedRows::add(size_t worker, const Batch& batch, Position position) {
  std::vector<RowStore>& stores = storesOfWorker_[worker];
  stores.reserve(partitionCount());
  while (stores.size() < partitionCount()) stores.emplace_back(types_, file_, chunkBytes_);

  // The keys are hashed as they come, which for a dictionary is once for each entry. Then the rows are flattened once,
  // not once for each partition.
  RowBuckets rowsOf = RowBuckets::byHash(batch, partitioning_.keyCount, partitioning_.usedBits, partitioning_.bits);
  Batch flat = batch;
  for (VectorPtr& column : flat.columns) column = flatten(column);

  for (size_t partition = 0; partition < partitionCount(); ++partition) {
    stores[partition].setPosition(position);
    stores[partition].appendRows(flat, rowsOf[partition]);
  }
}

void PartitionedRows::spill() {
  file_->context().parallelFor("spill", storesOfWorker_.size(), [&](size_t worker) {
    for (RowStore& store : storesOfWorker_[worker]) {
      store.seal();
      store.spill();
    }
  });
}

RowStore PartitionedRows::take(size_t partition) {
  RowStore rows(types_, file_, chunkBytes_);
  for (std::vector<RowStore>& stores : storesOfWorker_) {
    if (!stores.empty()) rows.adopt(stores[partition]);
  }
  rows.sortByPosition();
  return rows;
}

}  // namespace osmia::engine
