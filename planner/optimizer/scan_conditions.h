#pragma once

#include "planner/optimizer/rules.h"
#include "storage/table/table_reader.h"

namespace osmia::engine {

/// The values of a column that a condition on just that column can pass.
std::optional<std::pair<ColumnId, ColumnRange>> rangeOf(const ExprPtr& condition);

/// Passes the partitions whose values pass those of the conditions that read nothing else.
PartitionFilter partitionFilterOf(const std::vector<ColumnId>& partitionColumns, const Exprs& conditions,
                                  const StatementContext& context);
PartitionFilter partitionFilterOf(const Scan& scan, const Exprs& conditions, PlanContext& context);

}  // namespace osmia::engine
