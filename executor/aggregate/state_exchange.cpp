#include "executor/aggregate/state_exchange.h"

#include <utility>

#include "core/vector/reshape.h"
#include "executor/spill/row_buckets.h"

namespace osmia::engine {

StateExchange::StateExchange(size_t keyCount, size_t groupCount, const StatementContext& context)
    : keyCount_(keyCount) {
  constexpr size_t kFewestGroupsPerPartition = 4096;
  while (partitionCount() < context.threadCount() && groupCount / partitionCount() >= 2 * kFewestGroupsPerPartition)
    ++bits_;
  while (givers_.size() < context.threadCount())
    givers_.push_back({std::vector<std::vector<Batch>>(partitionCount()), MemoryReservation(context.memory())});
}

void StateExchange::give(size_t worker, GroupedStates& states) {
  Giver& giver = givers_[worker];
  giver.memory.resize(states.memoryBytes());
  states.save([&](const Batch& saved) {
    RowBuckets rowsOf = RowBuckets::byHash(saved, keyCount_, 0, bits_);
    for (size_t partition = 0; partition < partitionCount(); ++partition) {
      if (!rowsOf[partition].empty()) giver.batchesOfPartition[partition].push_back(take(saved, rowsOf[partition]));
    }
  });
}

size_t StateExchange::leastGroupsOf(size_t partition) const {
  size_t most = 0;
  for (const Giver& giver : givers_) {
    size_t groups = 0;
    for (const Batch& saved : giver.batchesOfPartition[partition]) groups += saved.rowCount;
    most = std::max(most, groups);
  }
  return most;
}

void StateExchange::merge(size_t partition, GroupedStates& into) {
  for (Giver& giver : givers_) {
    for (const Batch& saved : std::exchange(giver.batchesOfPartition[partition], {})) into.addSaved(saved);
  }
}

}  // namespace osmia::engine
