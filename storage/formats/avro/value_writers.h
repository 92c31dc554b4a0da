#pragma once

#include <functional>

#include "storage/formats/avro/calendars.h"
#include "storage/formats/avro/schema.h"

namespace osmia::engine::avro {

/// Encodes one row of a vector of any encoding. Any number of threads may call it at once.
using WriteValue = std::function<void(const Vector&, size_t row, std::string& out)>;

/// Writes a struct of the columns as a row of `schema`, which outlives it. Throws if they do not fit each other.
WriteValue makeRowWriter(const Schema& columns, const RowSchema& schema, bool matchesByPosition,
                         const TimeRules& times);

}  // namespace osmia::engine::avro
