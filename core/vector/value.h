#pragma once

#include "core/vector/vector.h"

namespace osmia::engine {

/// One value of any type: a literal, a partition value, a bound. It is a vector of one row, so everything that works
/// on vectors works on it. Never made per row of a query.
class Value {
 public:
  /// An untyped NULL.
  Value() : Value(null({})) {}
  /// Copies one row.
  Value(const Vector& source, size_t row);

  static Value null(const Type& type);
  static Value boolean(bool value) { return integer(value ? 1 : 0, TypeKind::Boolean); }
  /// Of any type held as an integer; a DECIMAL is given unscaled.
  static Value integer(Int128 value, const Type& type = TypeKind::Int);
  static Value floating(double value, const Type& type = TypeKind::Double);
  static Value string(std::string_view text, const Type& type = TypeKind::String);

  const Type& type() const { return row_->type(); }
  bool isNull() const { return row_->isNull(0); }
  bool asBool() const { return !isNull() && asInt64() != 0; }
  int64_t asInt64() const { return static_cast<int64_t>(asInt128()); }
  Int128 asInt128() const;
  /// Of a FLOAT or DOUBLE.
  double asDouble() const;
  std::string_view asString() const { return row_->at<StringRef>(0).view(); }

  /// The flat vector of one row.
  const VectorPtr& vector() const { return row_; }
  VectorPtr repeated(size_t count) const { return Vector::constant(row_, count); }

  /// Orders values of one type as compareRows does.
  int compare(const Value& other) const;
  bool operator==(const Value& other) const { return type() == other.type() && compare(other) == 0; }

 private:
  explicit Value(VectorPtr row) : row_(std::move(row)) {}

  VectorPtr row_;
};

}  // namespace osmia::engine
