#include "server/row_set.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "server/big_endian.h"

namespace osmia::server {
namespace {

struct Carrier {
  /// Which member of the union TColumn holds the values.
  FieldId field;
  WireType type;
};

Carrier carrierOf(TypeId type) {
  switch (type) {
    case TypeId::Boolean: return {1, WireType::Bool};
    case TypeId::TinyInt: return {2, WireType::Byte};
    case TypeId::SmallInt: return {3, WireType::Int16};
    case TypeId::Int: return {4, WireType::Int32};
    case TypeId::BigInt: return {5, WireType::Int64};
    case TypeId::Float:
    case TypeId::Double: return {6, WireType::Double};
    case TypeId::Binary: return {8, WireType::Bytes};
    default: return {7, WireType::Bytes};
  }
}

/// The protocol has no FLOAT. One travels as the DOUBLE with the same digits, so 0.1 does not become 0.10000000149.
double withSameDigits(float value) {
  char digits[32];
  double widened = 0;
  std::from_chars(digits, std::to_chars(digits, std::end(digits), value, std::chars_format::scientific).ptr, widened);
  return widened;
}

}  // namespace

ColumnValues::ColumnValues(TypeId type) : type_(type), wireType_(carrierOf(type).type) {}

/// A NULL has a value too: zero, or a string of no bytes.
void ColumnValues::addNull() {
  nulls_.resize(count_ / 8 + 1);
  nulls_.back() = static_cast<char>(nulls_.back() | 1 << count_ % 8);
  values_.append(wireType_ == WireType::Bytes ? sizeof(int32_t) : fixedSizeOf(wireType_), '\0');
  ++count_;
}

void ColumnValues::addInteger(int64_t value) {
  appendBigEndian(values_, value, fixedSizeOf(wireType_));
  ++count_;
}

void ColumnValues::addDouble(double value) { addInteger(std::bit_cast<int64_t>(value)); }

void ColumnValues::addText(std::string_view text) {
  appendWireBytes(values_, validText(text));
  ++count_;
}

void ColumnValues::add(const Column& column, size_t row) {
  if (column.isNull(row)) return addNull();
  switch (type_) {
    case TypeId::Boolean: return addInteger(column.getBool(row) ? 1 : 0);
    case TypeId::TinyInt:
    case TypeId::SmallInt:
    case TypeId::Int:
    case TypeId::BigInt: return addInteger(column.getInt(row));
    case TypeId::Float: return addDouble(withSameDigits(static_cast<float>(column.getDouble(row))));
    case TypeId::Double: return addDouble(column.getDouble(row));
    case TypeId::Binary:
      appendWireBytes(values_, column.getString(row));
      ++count_;
      return;
    default: return addText(column.text(row));
  }
}

WireStruct ColumnValues::toWire() const {
  return WireStruct().add(carrierOf(type_).field, WireStruct().addList(1, wireType_, count_, values_).add(2, nulls_));
}

RowSet::RowSet(const std::vector<ColumnType>& columns, size_t mostRows) : mostRows_(mostRows) {
  for (const ColumnType& column : columns) columns_.emplace_back(column.id);
}

bool RowSet::isFull() const {
  constexpr size_t kEnoughBytes = 4 << 20;
  size_t bytes = 0;
  for (const ColumnValues& column : columns_) bytes += column.byteCount();
  return rowCount_ >= mostRows_ || bytes >= kEnoughBytes;
}

WireStruct RowSet::toWire(uint64_t offset) const {
  std::vector<WireStruct> columns;
  for (const ColumnValues& column : columns_) columns.push_back(column.toWire());
  // The second field is for the old versions of the protocol, which send by row. It must be there.
  return WireStruct()
      .add(1, WireType::Int64, static_cast<int64_t>(offset))
      .addList(2, WireType::Struct, 0, "")
      .add(3, columns);
}

}  // namespace osmia::server
