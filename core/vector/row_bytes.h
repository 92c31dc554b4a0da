#pragma once

#include "core/base/bytes.h"
#include "core/vector/vector_builder.h"

namespace osmia::engine {

/// Writes one value of any type, NULL included. Values that are equal to GROUP BY give equal bytes, so the bytes
/// serve as a key; to that end -0.0 is written as 0.0. Warehouses store partition values and bounds in this form.
void writeRow(ByteWriter& out, const Vector& vector, size_t row);

/// Appends the value that writeRow wrote for the builder's type.
void readRow(ByteReader& in, VectorBuilder& builder);

}  // namespace osmia::engine
