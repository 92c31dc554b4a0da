#pragma once

#include "executor/aggregate/grouped_states.h"

namespace osmia::engine {

/// Hands the groups of the threads' tables over, a share of the keys to each thread that will merge them. Unlike
/// PartitionedRows it cannot spill, and in return it copies no string or list, and keeps dictionaries.
class StateExchange {
 public:
  StateExchange(size_t keyCount, const StatementContext& context);

  size_t shareCount() const { return givers_.size(); }

  /// Workers may give at the same time, and later merge at the same time.
  void give(size_t worker, GroupedStates& states);
  void mergeShare(size_t share, GroupedStates& into);
  /// The most groups that any one worker gave to a share.
  size_t leastGroupsOf(size_t share) const;

 private:
  struct Giver {
    std::vector<std::vector<Batch>> batchesOfShare;
    OperatorMemory memory;
  };

  size_t keyCount_;
  std::vector<Giver> givers_;
};

}  // namespace osmia::engine
