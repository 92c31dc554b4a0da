#pragma once

#include "osmia/result.h"
#include "server/thrift.h"

namespace osmia::server {

/// HiveServer2's types, by the protocol's numbers.
enum class TypeId : uint8_t {
  Boolean = 0,
  TinyInt = 1,
  SmallInt = 2,
  Int = 3,
  BigInt = 4,
  Float = 5,
  Double = 6,
  String = 7,
  Timestamp = 8,
  Binary = 9,
  Array = 10,
  Map = 11,
  Struct = 12,
  Decimal = 15,
  Null = 16,
  Date = 17,
  Varchar = 18,
  Char = 19,
  YearMonthInterval = 20,
  DayTimeInterval = 21,
};

/// A column of a result, as a client is told of it.
struct ColumnType {
  static ColumnType of(const Field& field, const Declaration& declaration);

  std::string name;
  TypeId id = TypeId::String;
  /// Of a DECIMAL.
  int precision = 0;
  int scale = 0;
  /// Of a CHAR or VARCHAR.
  uint32_t length = 0;
  std::string comment = {};
};

/// A TTableSchema.
WireStruct schemaOf(const std::vector<ColumnType>& columns);

}  // namespace osmia::server
