#pragma once

#include "core/types/type.h"

// Types as the strings that from_json takes and schema_of_json gives.

namespace osmia::engine {

/// Reads a type (`array<int>`), a list of columns (`a INT, b STRING`), or Spark's JSON form of a type. Throws.
Type parseSchemaText(std::string_view text);

/// As in ``STRUCT<a: BIGINT, `b c`: ARRAY<STRING>>``.
std::string formatSchemaText(const Type& type);

}  // namespace osmia::engine
