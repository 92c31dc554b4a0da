#pragma once

#include "executor/join/join_table.h"

namespace osmia::engine {

/// What has been found for a left row. The values are ordered so that the OR of two outcomes is the greater.
enum class Outcome : uint8_t { NoMatch = 0, Unknown = 1, Match = 2 };

/// Joins left rows with a table, on one thread. Each kind of join does that in two steps. They are apart so that a
/// right side that is too large for memory can be matched one table after another, before the left rows are concluded.
class JoinProbe : public Consumer {
 public:
  /// Both steps.
  void push(const Batch& left) override;

  /// Pushes what the join gives for each match, and raises the rows' outcomes.
  virtual void match(const Batch& left, std::span<Outcome> outcomes) = 0;
  /// Pushes what the join gives for each left row, once its outcome is final.
  virtual void conclude(const Batch& left, std::span<const Outcome> outcomes) = 0;

 private:
  PodArray<Outcome> outcomes_;
};

std::unique_ptr<JoinProbe> makeJoinProbe(JoinTable& table, const StatementContext& context, Consumer& next);

}  // namespace osmia::engine
