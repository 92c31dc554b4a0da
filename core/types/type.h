#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace osmia::engine {

/// The numbers are stored in warehouses, so they never change.
enum class TypeKind : uint8_t {
  Null = 0,  ///< The type of a bare NULL, which Spark calls void.
  Boolean = 1,
  TinyInt = 2,
  SmallInt = 3,
  Int = 4,
  BigInt = 5,
  Float = 6,
  Double = 7,
  Decimal = 8,  ///< An unscaled integer: 64 bits up to 18 digits, else 128.
  String = 9,
  Binary = 10,
  Date = 11,               ///< Days since 1970-01-01.
  Timestamp = 12,          ///< Microseconds since 1970-01-01 00:00:00 UTC.
  YearMonthInterval = 13,  ///< Months, in 32 bits.
  DayTimeInterval = 14,    ///< Microseconds.
  Array = 15,
  Map = 16,
  Struct = 17,
};

/// How a vector holds one value. BOOLEAN is an Int8 of 0 or 1; ARRAY and MAP are both a List.
enum class PhysicalType : uint8_t { Int8, Int16, Int32, Int64, Int128, Float, Double, String, List, Struct };

/// The units that an interval type spans, as in INTERVAL DAY TO HOUR.
enum class IntervalUnit : uint8_t { Year, Month, Day, Hour, Minute, Second };

struct Field;

/// A SQL type. Cheap to copy; a TypeKind without parameters converts to it.
class Type {
 public:
  static constexpr int kMaxDecimalPrecision = 38;
  static constexpr int kMaxShortDecimalPrecision = 18;

  Type() = default;
  Type(TypeKind kind);
  static Type decimal(int precision, int scale);
  static Type interval(IntervalUnit first, IntervalUnit last);
  static Type array(Type element);
  static Type map(Type key, Type value);
  static Type structOf(std::vector<Field> fields);
  /// An ARRAY, MAP or STRUCT like this one, with other child types.
  Type withChildren(const std::vector<Type>& children) const;

  TypeKind kind() const { return kind_; }
  PhysicalType physical() const { return physical_; }
  /// The bytes that a flat vector spends on each row; 0 for a STRUCT.
  size_t width() const;

  bool is(TypeKind kind) const { return kind_ == kind; }
  bool isInteger() const { return kind_ >= TypeKind::TinyInt && kind_ <= TypeKind::BigInt; }
  bool isFloatingPoint() const { return is(TypeKind::Float) || is(TypeKind::Double); }
  bool isNumeric() const { return kind_ >= TypeKind::TinyInt && kind_ <= TypeKind::Decimal; }
  bool isInterval() const { return is(TypeKind::YearMonthInterval) || is(TypeKind::DayTimeInterval); }
  bool isNested() const { return kind_ >= TypeKind::Array; }
  /// Whether a value is held as an integer of at most 64 bits, which also orders it.
  bool isHeldAsInteger() const { return physical_ <= PhysicalType::Int64; }
  /// False if a MAP is anywhere inside.
  bool isOrderable() const;

  int precision() const { return first_; }
  int scale() const { return second_; }
  IntervalUnit firstUnit() const { return static_cast<IntervalUnit>(first_); }
  IntervalUnit lastUnit() const { return static_cast<IntervalUnit>(second_); }

  /// An ARRAY's element, a MAP's key and value, or a STRUCT's fields.
  const std::vector<Field>& fields() const;
  const Type& child(size_t index) const;
  const Type& element() const { return child(0); }

  /// As typeof() prints it: `decimal(5,2)`, `array<struct<a:int>>`.
  std::string toString() const;

  bool operator==(const Type& other) const;

 private:
  TypeKind kind_ = TypeKind::Null;
  PhysicalType physical_ = PhysicalType::Int8;
  uint8_t first_ = 0;
  uint8_t second_ = 0;
  std::shared_ptr<const std::vector<Field>> fields_;
};

struct Field {
  std::string name;
  Type type;

  bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

/// The position of the first field called `name`, ignoring case.
std::optional<size_t> findField(const Schema& fields, std::string_view name);
std::vector<std::string> namesOf(const Schema& fields);
std::vector<Type> typesOf(const Schema& fields);

/// The type that a single word names, such as `bigint`, `varchar` or MySQL's `datetime`. Ignores case.
std::optional<Type> typeNamed(std::string_view name);
std::vector<std::string> typeNames();

}  // namespace osmia::engine
