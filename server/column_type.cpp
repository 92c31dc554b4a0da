#include "server/column_type.h"

namespace osmia::server {
namespace {

TypeId typeIdOf(TypeKind kind) {
  switch (kind) {
    case TypeKind::Void: return TypeId::Null;
    case TypeKind::Boolean: return TypeId::Boolean;
    case TypeKind::TinyInt: return TypeId::TinyInt;
    case TypeKind::SmallInt: return TypeId::SmallInt;
    case TypeKind::Int: return TypeId::Int;
    case TypeKind::BigInt: return TypeId::BigInt;
    case TypeKind::Float: return TypeId::Float;
    case TypeKind::Double: return TypeId::Double;
    case TypeKind::Decimal: return TypeId::Decimal;
    case TypeKind::Binary: return TypeId::Binary;
    case TypeKind::Date: return TypeId::Date;
    case TypeKind::Timestamp:
    case TypeKind::TimestampNtz: return TypeId::Timestamp;
    case TypeKind::YearMonthInterval: return TypeId::YearMonthInterval;
    case TypeKind::DayTimeInterval: return TypeId::DayTimeInterval;
    case TypeKind::Array: return TypeId::Array;
    case TypeKind::Map: return TypeId::Map;
    case TypeKind::Struct: return TypeId::Struct;
    case TypeKind::String:
    case TypeKind::CalendarInterval:
    case TypeKind::Variant: break;
  }
  return TypeId::String;
}

/// A TTypeDesc. The protocol can describe what a nested type holds, but Hive, Spark and their clients take every type
/// for a primitive one.
WireStruct descriptionOf(const ColumnType& column) {
  const auto number = [](int64_t value) { return WireStruct().add(1, WireType::Int32, value); };
  std::map<std::string, WireStruct> qualifiers;
  if (column.id == TypeId::Decimal)
    qualifiers = {{"precision", number(column.precision)}, {"scale", number(column.scale)}};
  if (column.length > 0) qualifiers = {{"characterMaximumLength", number(column.length)}};

  WireStruct primitive = number(static_cast<int>(column.id));
  if (!qualifiers.empty()) primitive.add(2, WireStruct().add(1, qualifiers));
  return WireStruct().add(1, std::vector{WireStruct().add(1, primitive)});
}

}  // namespace

ColumnType ColumnType::of(const Field& field, const Declaration& declaration) {
  const Type& type = field.type;
  ColumnType column{field.name, typeIdOf(type.kind()), type.precision(), type.scale(), 0, declaration.comment};
  if (type.kind() != TypeKind::String) return column;
  column.length = std::max(declaration.charLength, declaration.varcharLength);
  if (column.length > 0) column.id = declaration.charLength > 0 ? TypeId::Char : TypeId::Varchar;
  return column;
}

WireStruct schemaOf(const std::vector<ColumnType>& columns) {
  std::vector<WireStruct> described;
  for (const ColumnType& column : columns) {
    const int64_t position = std::ssize(described) + 1;
    described.push_back(WireStruct()
                            .add(1, validText(column.name))
                            .add(2, descriptionOf(column))
                            .add(3, WireType::Int32, position)
                            .add(4, validText(column.comment)));
  }
  return WireStruct().add(1, described);
}

}  // namespace osmia::server
