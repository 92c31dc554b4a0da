#include "core/types/coercion.h"

#include <algorithm>

namespace osmia::engine {
namespace {

int precedenceOf(const Type& number) { return traitsOf(number.kind()).numericPrecedence; }

/// Past 38 digits the whole part is kept and the fraction gives way.
Type widerDecimal(const Type& left, const Type& right) {
  const int wholeDigits = std::max(left.precision() - left.scale(), right.precision() - right.scale());
  const int scale = std::min(std::max(left.scale(), right.scale()), Type::kMaxDecimalPrecision - wholeDigits);
  return Type::decimal(wholeDigits + scale, scale);
}

Type widerNumber(const Type& left, const Type& right) {
  if (!left.is(TypeKind::Decimal) && !right.is(TypeKind::Decimal))
    return precedenceOf(left) < precedenceOf(right) ? right : left;
  if (left.isFloatingPoint() || right.isFloatingPoint()) return TypeKind::Double;
  return widerDecimal(asDecimal(left), asDecimal(right));
}

std::optional<Type> commonNestedType(const Type& left, const Type& right, bool allowString) {
  if (left.fields().size() != right.fields().size()) return std::nullopt;
  std::vector<Type> children;
  for (size_t i = 0; i < left.fields().size(); ++i) {
    std::optional<Type> child = commonType(left.child(i), right.child(i), allowString);
    if (!child) return std::nullopt;
    children.push_back(*child);
  }
  return left.withChildren(children);
}

bool promotesToString(const Type& type) { return type.isNumeric() || type.isDatetime() || type.isInterval(); }

int numericCastCost(const Type& from, const Type& to) {
  constexpr int kNarrowing = 40;
  if (to.is(TypeKind::Double)) return from.is(TypeKind::Float) ? 1 : 5;
  if (to.isInteger()) {
    const int steps = precedenceOf(to) - precedenceOf(from);
    return steps > 0 ? steps : kNarrowing - steps;
  }
  return from.isInteger() ? 6 : kNarrowing;
}

}  // namespace

Type asDecimal(const Type& type) {
  return type.isInteger() ? Type::decimal(traitsOf(type.kind()).decimalPrecision, 0) : type;
}

std::optional<Type> commonType(const Type& left, const Type& right, bool allowString) {
  if (left == right || right.is(TypeKind::Null)) return left;
  if (left.is(TypeKind::Null)) return right;
  if (left.isNumeric() && right.isNumeric()) return widerNumber(left, right);
  if (left.isDatetime() && right.isDatetime()) return TypeKind::Timestamp;
  if (left.kind() == right.kind() && left.isInterval()) {
    return Type::interval(std::min(left.firstUnit(), right.firstUnit(), isLongerUnit),
                          std::max(left.lastUnit(), right.lastUnit(), isLongerUnit));
  }
  if (left.kind() == right.kind()) return commonNestedType(left, right, allowString);
  if (allowString && left.is(TypeKind::String) && promotesToString(right)) return left;
  if (allowString && right.is(TypeKind::String) && promotesToString(left)) return right;
  return std::nullopt;
}

std::optional<Type> commonType(const std::vector<Type>& types, bool allowString) {
  // Strings go first, because a number and a date have nothing in common until a string joins them.
  const bool hasString = std::ranges::any_of(types, [](const Type& type) { return type.is(TypeKind::String); });
  std::optional<Type> common = hasString ? Type(TypeKind::String) : Type();
  for (const Type& type : types) {
    if (common) common = commonType(*common, type, allowString);
  }
  return common;
}

std::optional<Type> comparisonType(const Type& left, const Type& right) {
  if (left.is(TypeKind::String) == right.is(TypeKind::String)) return commonType(left, right, false);
  const Type& other = left.is(TypeKind::String) ? right : left;
  if (other.isNested()) return std::nullopt;
  if (other.is(TypeKind::Null)) return TypeKind::String;
  return other.is(TypeKind::Decimal) ? TypeKind::Double : other;
}

std::optional<int> implicitCastCost(const Type& from, const Type& to) {
  constexpr int kParsing = 20;
  constexpr int kPrinting = 30;
  if (from == to) return 0;
  if (from.is(TypeKind::Null)) return 1;
  if (from.isNumeric() && to.isNumeric()) return numericCastCost(from, to);
  if (from.is(TypeKind::Date) && to.is(TypeKind::Timestamp)) return 2;
  if (from.is(TypeKind::Timestamp) && to.is(TypeKind::Date)) return 10;
  if (from.is(TypeKind::String)) {
    if (to.is(TypeKind::Binary)) return 10;
    if (to.is(TypeKind::Double) || to.is(TypeKind::Timestamp)) return kParsing;
    if (to.isNumeric() || to.is(TypeKind::Date)) return kParsing + 1;
  }
  if (to.is(TypeKind::String) && !from.isNested()) return kPrinting;
  if (from.kind() != to.kind() || from.fields().size() != to.fields().size()) return std::nullopt;
  int total = 1;
  for (size_t i = 0; i < from.fields().size(); ++i) {
    const std::optional<int> cost = implicitCastCost(from.child(i), to.child(i));
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

}  // namespace osmia::engine
