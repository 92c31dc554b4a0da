#pragma once

#include <span>
#include <string>

#include "storage/formats/orc/runs.h"

// Each function appends whole runs to `out`, so a row group that is encoded by one call begins with a run.

namespace osmia::engine::orc {

void encodeBytes(std::string& out, std::span<const uint8_t> bytes);

/// The values of a stream that is not signed are not negative.
void encodeIntegers(std::string& out, std::span<const int64_t> values, RunVersion version, bool isSigned);

}  // namespace osmia::engine::orc
