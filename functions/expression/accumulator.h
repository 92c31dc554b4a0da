#pragma once

#include "core/vector/vector_builder.h"
#include "functions/expression/expr.h"

// The general form of an aggregate function, once its argument types are known.

namespace osmia::engine {

/// The states of one aggregate for groups 0, 1, 2, ..., on one thread. It sees NULL arguments, and skips them itself.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Adds empty states until there are `groupCount`.
  virtual void resize(size_t groupCount) = 0;

  /// Adds row i of the arguments to group groups[i].
  virtual void add(Rows groups, std::span<const VectorPtr> arguments) = 0;
  /// Adds rows begin to end - 1 to one group: a whole batch without GROUP BY, or as little as a row in a window.
  virtual void addRange(uint32_t group, std::span<const VectorPtr> arguments, size_t begin, size_t end) = 0;

  /// The states of some groups, as values of the state type that need nothing of this object. Threads exchange these,
  /// and they are what spills.
  virtual VectorPtr save(size_t firstGroup, size_t count) = 0;
  /// Merges row i of saved states, of any encoding, into group groups[i], as if its rows came after the group's own.
  virtual void merge(Rows groups, const VectorPtr& states) = 0;

  /// Appends the results of some groups. A window goes on adding to them afterwards.
  virtual void appendResults(size_t firstGroup, size_t count, VectorBuilder& results) = 0;

  /// Asked after every batch, so it must be quick.
  virtual size_t memoryBytes() const = 0;
};

struct BoundAggregate {
  std::string name;
  /// What the accumulator is given. Constant options are not among them, but belong in `name`, which with the
  /// arguments tells one aggregate from another.
  Exprs arguments;
  Type resultType;
  Type stateType;
  std::function<std::unique_ptr<Accumulator>()> makeAccumulator;
  /// Whether repeated rows change nothing, as for max and collect_set, so that DISTINCT can be dropped.
  bool ignoresDuplicates = false;
  /// Whether the order of the rows shows in the result, as for collect_list and first, so that rows which have an
  /// order must be added and merged in it. The rounding of a floating-point sum does not count.
  bool isOrderSensitive = true;
  FunctionId id = FunctionId::Other;
};

}  // namespace osmia::engine
