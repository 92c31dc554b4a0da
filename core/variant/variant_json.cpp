#include "core/variant/variant_json.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/ascii.h"
#include "core/json/json_text.h"
#include "core/text/base64.h"
#include "core/text/format_value.h"
#include "core/text/parse_value.h"
#include "core/time/calendar.h"

namespace osmia::engine {
namespace {

class JsonEncoder {
 public:
  explicit JsonEncoder(VariantBuilder& builder) : builder_(builder) {}

  void add(const JsonNode& value) {
    switch (value.kind) {
      case JsonKind::Null: return builder_.addNull();
      case JsonKind::Boolean: return builder_.addBoolean(*value.begin == 't');
      case JsonKind::String: return builder_.addString(jsonStringValue(value, scratch_));
      case JsonKind::Array: return addArray(value);
      case JsonKind::Object: return addObject(value);
      default: return addNumber(value);
    }
  }

  std::optional<std::string> repeatedKey;

 private:
  void addNumber(const JsonNode& number) {
    const std::string_view text = number.source();
    if (number.is(JsonKind::Integer)) {
      if (const std::optional<int64_t> integer = parseInteger(text)) return builder_.addInteger(*integer);
    }
    const size_t point = text.find('.');
    const size_t scale = point == std::string_view::npos ? 0 : text.size() - point - 1;
    if (scale <= Type::kMaxDecimalPrecision && std::ranges::none_of(text, isLetter)) {
      if (const auto unscaled = parseDecimal(text, Type::kMaxDecimalPrecision, static_cast<int>(scale)))
        return builder_.addDecimal(*unscaled, static_cast<int>(scale));
    }
    builder_.addDouble(jsonDoubleValue(number));
  }

  void addArray(const JsonNode& array) {
    const VariantBuilder::Opening opening = builder_.open();
    for (const JsonNode& element : array.elements()) {
      builder_.beginElement();
      add(element);
    }
    builder_.closeArray(opening);
  }

  void addObject(const JsonNode& object) {
    const VariantBuilder::Opening opening = builder_.open();
    for (const JsonNode& key : object.keys()) {
      builder_.beginField(jsonStringValue(key, scratch_));
      add(key.value());
    }
    if (const std::optional<std::string_view> repeated = builder_.closeObject(opening)) repeatedKey = *repeated;
  }

  VariantBuilder& builder_;
  std::string scratch_;
};

void writeVariantFloating(std::string& out, const Variant& value) {
  const double number = value.asDouble();
  const std::string_view quote = std::isfinite(number) ? "" : "\"";
  out += quote;
  value.is(TypeKind::Float) ? formatFloat(out, static_cast<float>(number)) : formatDouble(out, number);
  out += quote;
}

void writeVariantTime(std::string& out, const Variant& value, const TimeZone& zone) {
  const int64_t time = value.asInteger();
  if (value.is(TypeKind::Date)) return formatDate(out, static_cast<int32_t>(time));
  if (value.is(TypeKind::TimestampNtz)) return formatTimestamp(out, time, TimeZone());
  formatTimestamp(out, time, zone);
  const int64_t minutes = (zone.toWallClock(time) - time) / kMicrosPerMinute;
  out += fmt::format("{}{:02}:{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60);
}

void writeVariantChildren(std::string& out, const Variant& value, const TimeZone& zone) {
  const bool isObject = value.is(TypeKind::Struct);
  out += isObject ? '{' : '[';
  for (size_t i = 0, count = value.size(); i < count; ++i) {
    if (i > 0) out += ',';
    if (isObject) {
      writeJsonString(out, value.key(i));
      out += ':';
    }
    writeVariantAsJson(out, value.child(i), zone);
  }
  out += isObject ? '}' : ']';
}

}  // namespace

std::optional<std::string> addJsonToVariant(VariantBuilder& builder, const JsonNode& value) {
  JsonEncoder encoder(builder);
  encoder.add(value);
  return std::move(encoder.repeatedKey);
}

void writeVariantAsJson(std::string& out, const Variant& value, const TimeZone& zone) {
  switch (value.kind()) {
    case TypeKind::Null: out += "null"; break;
    case TypeKind::Boolean: out += value.asInteger() != 0 ? "true" : "false"; break;
    case TypeKind::BigInt: formatInteger(out, value.asInteger()); break;
    case TypeKind::Float:
    case TypeKind::Double: writeVariantFloating(out, value); break;
    case TypeKind::Decimal: formatDecimal(out, value.asDecimal().unscaled, value.asDecimal().scale); break;
    case TypeKind::String: writeJsonString(out, value.asBytes()); break;
    case TypeKind::Binary: writeJsonString(out, encodeBase64(value.asBytes())); break;
    case TypeKind::Array:
    case TypeKind::Struct: writeVariantChildren(out, value, zone); break;
    default:
      out += '"';
      writeVariantTime(out, value, zone);
      out += '"';
  }
}

}  // namespace osmia::engine
