#include "executor/aggregate/state_exchange.h"

#include <algorithm>
#include <utility>

#include "core/vector/compare.h"
#include "core/vector/reshape.h"

namespace osmia::engine {

StateExchange::StateExchange(size_t keyCount, const StatementContext& context) : keyCount_(keyCount) {
  while (givers_.size() < context.threadCount())
    givers_.push_back({std::vector<std::vector<Batch>>(context.threadCount()), OperatorMemory(context)});
}

void StateExchange::give(size_t worker, GroupedStates& states) {
  Giver& giver = givers_[worker];
  states.save([&](const Batch& saved) {
    const PodArray<uint64_t> hashes(saved.rowCount);
    hashRows(std::span(saved.columns).first(keyCount_), saved.rowCount, hashes.data());
    std::vector<Selection> rowsOfShare(shareCount());
    for (uint32_t row = 0; row < saved.rowCount; ++row)
      rowsOfShare[(hashes[row] >> 48) * shareCount() >> 16].push_back(row);
    for (size_t share = 0; share < shareCount(); ++share) {
      if (!rowsOfShare[share].empty()) giver.batchesOfShare[share].push_back(take(saved, rowsOfShare[share]));
    }
  });
  giver.memory.resize(states.memoryBytes());
}

size_t StateExchange::leastGroupsOf(size_t share) const {
  size_t most = 0;
  for (const Giver& giver : givers_) {
    size_t groups = 0;
    for (const Batch& saved : giver.batchesOfShare[share]) groups += saved.rowCount;
    most = std::max(most, groups);
  }
  return most;
}

void StateExchange::mergeShare(size_t share, GroupedStates& into) {
  for (Giver& giver : givers_) {
    for (const Batch& saved : std::exchange(giver.batchesOfShare[share], {})) into.addSaved(saved);
  }
}

}  // namespace osmia::engine
