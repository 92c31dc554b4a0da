#pragma once

#include "server/column_type.h"

namespace osmia::server {

/// The values of one column in the reply to one fetch, encoded as they are added.
class ColumnValues {
 public:
  explicit ColumnValues(TypeId type);

  void addNull();
  /// To a column of integers or booleans.
  void addInteger(int64_t value);
  /// To a column that travels as text.
  void addText(std::string_view text);
  /// As Spark's Thrift server would send it. The column is of the type that this was made for.
  void add(const Column& column, size_t row);

  size_t byteCount() const { return values_.size(); }
  /// A TColumn.
  WireStruct toWire() const;

 private:
  void addDouble(double value);

  TypeId type_;
  WireType wireType_;
  size_t count_ = 0;
  std::string values_;
  /// A bit for each row, from the lowest. Bytes after the last NULL are left out.
  std::string nulls_;
};

/// The rows of one fetch, which travel by column.
class RowSet {
 public:
  RowSet(const std::vector<ColumnType>& columns, size_t mostRows);

  ColumnValues& operator[](size_t column) { return columns_[column]; }
  /// After a value has been added to each column.
  void endRow() { ++rowCount_; }
  size_t rowCount() const { return rowCount_; }
  /// It is full with fewer rows than were asked for if those are large.
  bool isFull() const;

  /// A TRowSet, whose first row is the one at `offset` in the whole result.
  WireStruct toWire(uint64_t offset) const;

 private:
  std::vector<ColumnValues> columns_;
  size_t mostRows_;
  size_t rowCount_ = 0;
};

}  // namespace osmia::server
