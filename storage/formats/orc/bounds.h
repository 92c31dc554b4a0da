#pragma once

#include "storage/formats/orc/column_plan.h"

namespace osmia::engine::orc {

enum class StatisticsOf : uint8_t { RowGroup, StripeOrFile };

/// What the statistics of so many rows say about a column of the table, as far as their writer can be trusted. They may
/// be empty.
ColumnBounds boundsOf(const OrcFile& file, const ColumnPlan& plan, const Message& statistics, uint64_t rowCount,
                      StatisticsOf scope);

ColumnBounds boundsInFile(const OrcFile& file, const ColumnPlan& plan);

}  // namespace osmia::engine::orc
