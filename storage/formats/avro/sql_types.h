#pragma once

#include "core/types/type.h"
#include "storage/formats/avro/schema.h"

// Avro's types as SQL's, the way Spark maps them, and back.

namespace osmia::engine::avro {

struct TypeMapping {
  /// If there is one, a union's members are called after their types, behind it. Otherwise they are numbered.
  std::optional<std::string> memberPrefix;
  /// How many times a record may lie on a path before it is left out. If 0, a record within itself is an error.
  size_t mostRecursions = 0;
};

/// Named types can be used many times, so a short schema can stand for more fields than any memory holds.
inline constexpr size_t kMostFields = 100'000;

Schema columnsOf(const RowSchema& schema, const TypeMapping& mapping);

/// Whether it is a union that SQL sees as a struct with a member for each branch but null. The others are the one type
/// beside null, or the wider of int and long or of float and double.
bool isMemberUnion(const Node& node);

struct SchemaStyle {
  std::string recordName;
  std::string recordNamespace;
  /// Hive takes every timestamp for one in milliseconds.
  bool hasMillis = false;
};

/// The schema to write columns with, as JSON. Throws for a type or name that Avro cannot hold.
std::string schemaJsonOf(const Schema& columns, const SchemaStyle& style);

/// The position of the field called `name`. Letter case only counts among fields that differ in nothing else.
/// `likely` is tried first, which spares a search where the order is the same.
std::optional<size_t> findRecordField(const Node& record, std::string_view name, size_t likely);

}  // namespace osmia::engine::avro
