#pragma once

#include "storage/formats/value_conversion.h"

namespace osmia::engine::orc {

/// Converts values that were written before their column changed its type, as ORC's Java library does for Spark and
/// Hive. That is not quite a CAST: a value that does not fit is NULL, and times are read and shown in the machine's
/// zone. Empty if there is no way.
ConversionStep findEvolution(const Type& from, const Type& to);

/// The unscaled value in another DECIMAL type, rounded half up. Nothing if it does not fit.
std::optional<Int128> rescaleDecimal(Int128 unscaled, int64_t scale, const Type& to);

}  // namespace osmia::engine::orc
