#pragma once

#include "executor/aggregate/grouped_states.h"

namespace osmia::engine {

/// Hands the groups of the workers' tables over to the tasks that merge them, a hash partition of the keys to each.
/// Unlike PartitionedRows it cannot spill, and in return it copies no string or list, and keeps dictionaries.
class StateExchange {
 public:
  /// `groupCount` is that of all tables together.
  StateExchange(size_t keyCount, size_t groupCount, const StatementContext& context);

  size_t partitionCount() const { return size_t{1} << bits_; }
  /// Workers may give at the same time, and later tasks may merge at the same time.
  void give(size_t worker, GroupedStates& states);
  void merge(size_t partition, GroupedStates& into);
  /// The most groups that any one worker gave to a partition.
  size_t leastGroupsOf(size_t partition) const;

 private:
  struct Giver {
    std::vector<std::vector<Batch>> batchesOfPartition;
    MemoryReservation memory;
  };

  size_t keyCount_;
  unsigned bits_ = 1;
  std::vector<Giver> givers_;
};

}  // namespace osmia::engine
