#pragma once

#include "storage/formats/orc/column_plan.h"
#include "storage/formats/split_scan.h"

namespace osmia::engine::orc {

/// Reads the planned columns. The parts are stripes, or runs of row groups where a stripe is large.
std::unique_ptr<SplittableFile> openForScan(std::shared_ptr<const OrcFile> file, std::vector<ColumnPlan> plans,
                                            std::shared_ptr<const ScanFilter> filter, const StatementContext& context);

}  // namespace osmia::engine::orc
