#pragma once

#include "storage/formats/avro/schema.h"

namespace osmia::engine::avro {

/// A field's default in the binary encoding, so that it can be read like any value of a file. Nothing if the field has
/// none, or one that does not fit its type.
std::optional<std::string> encodeDefault(const RecordField& field);

}  // namespace osmia::engine::avro
