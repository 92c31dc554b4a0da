#include "core/json/json_inference.h"

#include <algorithm>

#include "core/base/ascii.h"
#include "core/json/json_text.h"
#include "core/text/parse_value.h"
#include "core/types/coercion.h"

namespace osmia::engine {
namespace {

Type decimalOrDouble(int64_t wholeDigits, int64_t scale) {
  if (wholeDigits + scale > Type::kMaxDecimalPrecision) return TypeKind::Double;
  return Type::decimal(static_cast<int>(std::max<int64_t>(wholeDigits + scale, 1)), static_cast<int>(scale));
}

/// The DECIMAL that holds the number exactly as it is written.
Type exactTypeOf(std::string_view number) {
  constexpr int64_t kLargestExponent = 1000;
  const size_t exponentAt = std::min(number.find_first_of("eE"), number.size());
  const std::optional<int64_t> exponent =
      exponentAt < number.size() ? parseInteger(number.substr(exponentAt + 1), -kLargestExponent, kLargestExponent) : 0;
  if (!exponent || !isDigit(number.back())) return TypeKind::Double;
  number = number.substr(0, exponentAt);
  const size_t point = std::min(number.find('.'), number.size() - 1);
  const int64_t scale = static_cast<int64_t>(number.size() - 1 - point) - *exponent;
  const std::string_view significant = number.substr(std::min(number.find_first_not_of("-0."), number.size()));
  const int64_t digits = std::ranges::count_if(significant, isDigit);
  return decimalOrDouble(std::max<int64_t>(digits - scale, 0), std::max<int64_t>(scale, 0));
}

/// As Spark with the legacy parser: text in the pattern, or what CAST takes if it starts with a year and names no zone.
bool looksLikeTimestamp(const JsonNode& string, const JsonOptions& options) {
  constexpr size_t kYearSize = 4;
  static const DatePattern usualPattern("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");
  static const TimeZone otherZone = *TimeZone::find("+01:00");
  std::string scratch;
  const std::string_view text = jsonStringValue(string, scratch);
  const DatePattern& pattern = options.timestampPattern ? *options.timestampPattern : usualPattern;
  if (pattern.parse(text, options.zone)) return true;
  // Text that names a zone is the same instant wherever it is read, and other text is none in both places.
  return text.find_first_not_of("0123456789") >= kYearSize &&
         parseTimestamp(text, TimeZone()) != parseTimestamp(text, otherZone);
}

Type scalarTypeOf(const JsonNode& value, const JsonOptions& options) {
  // Some programs write an empty string for a null.
  if (value.is(JsonKind::Null) || (value.is(JsonKind::String) && value.source().size() == 2)) return TypeKind::Null;
  if (value.is(JsonKind::String) && options.infersTimestamps && looksLikeTimestamp(value, options))
    return TypeKind::Timestamp;
  if (value.is(JsonKind::String) || options.infersOnlyStrings) return TypeKind::String;
  if (value.is(JsonKind::Boolean)) return TypeKind::Boolean;
  if (value.is(JsonKind::Float)) return options.prefersDecimal ? exactTypeOf(value.source()) : TypeKind::Double;
  const bool fitsBigInt = value.source().size() <= Type::kMaxShortDecimalPrecision || parseInteger(value.source());
  return fitsBigInt ? TypeKind::BigInt : exactTypeOf(value.source());
}

/// Of two different scalar types.
Type widerOf(const Type& left, const Type& right) {
  if (!left.isNumeric() || !right.isNumeric()) return TypeKind::String;
  if (left.is(TypeKind::Double) || right.is(TypeKind::Double)) return TypeKind::Double;
  const Type first = asDecimal(left);
  const Type second = asDecimal(right);
  return decimalOrDouble(std::max(first.precision() - first.scale(), second.precision() - second.scale()),
                         std::max(first.scale(), second.scale()));
}

}  // namespace

void InferredJsonType::add(const JsonNode& value, const JsonOptions& options) {
  if (!value.isContainer()) return addScalar(scalarTypeOf(value, options));
  if (!becomeNested(value.is(JsonKind::Array) ? TypeKind::Array : TypeKind::Struct)) return;
  if (value.is(JsonKind::Array)) {
    for (const JsonNode& element : value.elements()) children_[0].add(element, options);
    return;
  }
  std::string scratch;
  for (const JsonNode& key : value.keys()) field(jsonStringValue(key, scratch)).add(key.value(), options);
}

void InferredJsonType::merge(const InferredJsonType& other) {
  if (!Type(other.kind_).isNested()) return addScalar(other.scalar_);
  if (!becomeNested(other.kind_)) return;
  if (kind_ == TypeKind::Array) return children_[0].merge(other.children_[0]);
  for (size_t i = 0; i < other.names_.size(); ++i) field(other.names_[i]).merge(other.children_[i]);
}

bool InferredJsonType::becomeNested(TypeKind kind) {
  if (kind_ == TypeKind::Null) {
    kind_ = kind;
    children_.resize(kind == TypeKind::Array ? 1 : 0);
  }
  if (kind_ != kind) addScalar(TypeKind::String);
  return kind_ == kind;
}

void InferredJsonType::addScalar(const Type& type) {
  if (type.is(TypeKind::Null) || kind_ == TypeKind::String || (kind_ == type.kind() && kind_ != TypeKind::Decimal))
    return;
  scalar_ = kind_ == TypeKind::Null ? type : widerOf(scalar_, type);
  kind_ = scalar_.kind();
}

InferredJsonType& InferredJsonType::field(std::string_view name) {
  const uint32_t id = names_.insert(name);
  if (id == children_.size()) children_.emplace_back();
  return children_[id];
}

std::optional<Type> InferredJsonType::result(const JsonOptions& options) const {
  if (kind_ == TypeKind::Null) return options.dropsAllNullFields ? std::nullopt : std::optional<Type>(TypeKind::String);
  if (kind_ == TypeKind::Array) {
    const std::optional<Type> element = children_[0].result(options);
    return element ? std::optional(Type::array(*element)) : std::nullopt;
  }
  if (kind_ != TypeKind::Struct) return scalar_;
  Schema fields;
  for (size_t i = 0; i < names_.size(); ++i) {
    const std::optional<Type> type = children_[i].result(options);
    if (type && !names_[i].empty()) fields.push_back({names_[i], *type});
  }
  if (fields.empty()) return std::nullopt;
  std::ranges::sort(fields, {}, &Field::name);
  return Type::structOf(std::move(fields));
}

Type InferredJsonType::rootResult(const JsonOptions& options) const {
  if (const std::optional<Type> type = result(options)) return *type;
  if (kind_ == TypeKind::Struct) return Type::structOf({});
  if (kind_ == TypeKind::Array && children_[0].kind_ == TypeKind::Struct) return Type::array(Type::structOf({}));
  return TypeKind::String;
}

}  // namespace osmia::engine
