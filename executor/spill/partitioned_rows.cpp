#include "executor/spill/partitioned_rows.h"

#include <algorithm>
#include <array>

#include "core/vector/compare.h"
#include "core/vector/reshape.h"

namespace osmia::engine {
namespace {

constexpr unsigned kMostBits = 7;

}  // namespace

PartitionedRows::PartitionedRows(std::vector<Type> types, size_t keyCount, const StatementContext& context,
                                 unsigned depth)
    : types_(std::move(types)),
      keyCount_(keyCount),
      context_(context),
      depth_(depth),
      bits_(depth > 0                                      ? 4
            : workingMemory(context) >= (size_t{64} << 20) ? kMostBits
                                                           : 6),
      chunkBytes_(std::clamp(workingMemory(context) / 4 >> bits_, size_t{16} << 10, size_t{128} << 10)),
      file_(std::make_shared<SpillFile>(context)),
      storesOfWorker_(context.threadCount()) {}

void PartitionedRows::add(size_t worker, const Batch& given) {
  std::vector<RowStore>& stores = storesOfWorker_[worker];
  while (stores.size() < partitionCount()) stores.emplace_back(types_, file_, chunkBytes_);

  const PodArray<uint64_t> partitionOfRow(given.rowCount);
  hashRows(std::span(given.columns).first(keyCount_), given.rowCount, partitionOfRow.data());
  std::array<uint32_t, (1 << kMostBits) + 1> next{};
  const unsigned usedBits = depth_ * kMostBits;
  const unsigned shift = 64 - bits_;
  for (uint64_t& hash : partitionOfRow) ++next[(hash = hash << usedBits >> shift) + 1];
  for (size_t partition = 1; partition < partitionCount(); ++partition) next[partition] += next[partition - 1];
  const Selection rows(given.rowCount);
  uint32_t* slots = rows.data();
  uint32_t row = 0;
  for (const uint64_t partition : partitionOfRow) slots[next[partition]++] = row++;

  Batch batch = given;
  for (VectorPtr& column : batch.columns) column = flatten(column);
  for (size_t partition = 0, begin = 0; partition < partitionCount(); begin = next[partition++]) {
    stores[partition].appendRows(batch, Rows(slots + begin, next[partition] - begin));
  }
}

RowStore PartitionedRows::take(size_t partition) {
  RowStore rows(types_, file_, chunkBytes_);
  for (std::vector<RowStore>& stores : storesOfWorker_) {
    if (stores.empty()) continue;
    stores[partition].seal();
    rows.adopt(stores[partition]);
  }
  return rows;
}

PartitionedRows PartitionedRows::spread(RowStore& rows) const {
  PartitionedRows parts(types_, keyCount_, context_, depth_ + 1);
  rows.drain([&](const Batch& chunk) { parts.add(0, chunk); });
  return parts;
}

bool PartitionedRows::isTooLarge(const RowStore& rows) const {
  return rows.bytes() > workingMemory(context_) && depth_ < kDeepest && keyCount_ > 0;
}

void PartitionedRows::forEachPart(size_t partition, const std::function<void(RowStore&)>& process) {
  RowStore rows = take(partition);
  if (rows.rowCount() == 0) return;
  if (!isTooLarge(rows)) return process(rows);
  PartitionedRows parts = spread(rows);
  for (size_t part = 0; part < parts.partitionCount(); ++part) parts.forEachPart(part, process);
}

}  // namespace osmia::engine
