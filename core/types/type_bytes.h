#pragma once

#include "core/base/bytes.h"
#include "core/types/type.h"

namespace osmia::engine {

/// The stored form of a type, described in docs/internals/segment-format.md.
void writeType(ByteWriter& out, const Type& type);
Type readType(ByteReader& in);

}  // namespace osmia::engine
