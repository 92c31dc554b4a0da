#pragma once

#include <functional>

#include "core/vector/vector_builder.h"
#include "storage/formats/avro/binary.h"
#include "storage/formats/avro/calendars.h"
#include "storage/formats/avro/schema.h"

namespace osmia::engine::avro {

/// Decodes one value and appends it. Any number of threads may call it at once.
using ReadValue = std::function<void(BinaryInput&, VectorBuilder&)>;

/// Reads a primitive or fixed of the type `written` as `type`, or is empty if there is no way to. `meaning` has the
/// logical type that counts.
ReadValue makeScalarReader(const Node& written, const Node& meaning, const Type& type, const TimeRules& times);

}  // namespace osmia::engine::avro
