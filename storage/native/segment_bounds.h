#pragma once

#include "core/base/bytes.h"
#include "core/scan/scan_filter.h"

namespace osmia::engine {

/// The bounds of a flat vector. Those of strings are cut to a few dozen bytes, so they need not be values that occur,
/// nor valid UTF-8. Nested types have no least or greatest.
ColumnBounds findBounds(const Vector& values);

/// Makes `bounds` cover what `other` does as well.
void widenBounds(ColumnBounds& bounds, const ColumnBounds& other);

void writeChunkBounds(ByteWriter& out, const ColumnBounds& bounds);
ColumnBounds readChunkBounds(ByteReader& in, const Type& type);

}  // namespace osmia::engine
