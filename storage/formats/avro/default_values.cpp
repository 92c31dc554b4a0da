#include "storage/formats/avro/default_values.h"

#include <algorithm>

#include "core/json/json_parser.h"
#include "core/text/utf8.h"
#include "storage/formats/avro/binary.h"
#include "storage/formats/avro/json_members.h"

namespace osmia::engine::avro {
namespace {

/// Each method appends a value and returns true, or returns false if the JSON is no value of the type.
class DefaultEncoder {
 public:
  std::string out;

  bool appendDefaultOf(const RecordField& field, size_t depth) {
    JsonParser parser(kSchemaSyntax);
    const JsonNode* json = field.defaultJson ? parser.parsePlainly(*field.defaultJson) : nullptr;
    return json != nullptr && append(*json, *field.type, depth);
  }

 private:
  bool append(const JsonNode& json, const Node& type, size_t depth) {
    if (depth > kDeepestType) return false;
    switch (type.kind) {
      case Kind::Null: return json.is(JsonKind::Null);
      case Kind::Boolean: out += static_cast<char>(json.source() == "true"); return json.is(JsonKind::Boolean);
      case Kind::Int:
      case Kind::Long: return appendInteger(json);
      case Kind::Float: return appendFloating<float>(json);
      case Kind::Double: return appendFloating<double>(json);
      case Kind::String: writeBytes(out, textOf(json)); return json.is(JsonKind::String);
      case Kind::Bytes:
      case Kind::Fixed: return json.is(JsonKind::String) && appendBytes(textOf(json), type);
      case Kind::Enum: return json.is(JsonKind::String) && appendSymbol(textOf(json), type);
      case Kind::Record: return json.is(JsonKind::Object) && appendRecord(json, type, depth + 1);
      case Kind::Array: return json.is(JsonKind::Array) && appendArray(json, *type.children[0], depth + 1);
      case Kind::Map: return json.is(JsonKind::Object) && appendMap(json, *type.children[0], depth + 1);
      case Kind::Union: break;
    }
    const size_t start = out.size();
    for (size_t branch = 0; branch < type.children.size(); ++branch) {
      out.resize(start);
      writeLength(out, branch);
      if (append(json, *type.children[branch], depth + 1)) return true;
    }
    return false;
  }

  bool appendInteger(const JsonNode& json) {
    const std::optional<int64_t> number = integerOf(json.source());
    writeLong(out, number.value_or(0));
    return number.has_value();
  }

  template <typename T>
  bool appendFloating(const JsonNode& json) {
    if (json.isNumber()) ByteWriter(out).write(static_cast<T>(jsonDoubleValue(json)));
    return json.isNumber();
  }

  /// Each character stands for the byte with its code.
  bool appendBytes(std::string_view text, const Node& type) {
    const std::u32string codes = toCodePoints(text);
    if (type.is(Kind::Bytes)) writeLength(out, codes.size());
    for (const char32_t code : codes) out += static_cast<char>(code);
    return type.is(Kind::Bytes) || codes.size() == type.fixedSize;
  }

  bool appendSymbol(const std::string& symbol, const Node& type) {
    const auto found = std::ranges::find(type.symbols, symbol);
    writeLong(out, found - type.symbols.begin());
    return found != type.symbols.end();
  }

  bool appendRecord(const JsonNode& json, const Node& type, size_t depth) {
    for (const RecordField& field : type.fields) {
      const JsonNode* value = findMember(json, field.name);
      if (!(value != nullptr ? append(*value, *field.type, depth) : appendDefaultOf(field, depth))) return false;
    }
    return true;
  }

  bool appendArray(const JsonNode& json, const Node& elementType, size_t depth) {
    for (const JsonNode& element : json.elements()) {
      writeLong(out, 1);
      if (!append(element, elementType, depth)) return false;
    }
    writeLong(out, 0);
    return true;
  }

  bool appendMap(const JsonNode& json, const Node& valueType, size_t depth) {
    for (const JsonNode& key : json.keys()) {
      writeLong(out, 1);
      writeBytes(out, textOf(key));
      if (!append(key.value(), valueType, depth)) return false;
    }
    writeLong(out, 0);
    return true;
  }
};

}  // namespace

std::optional<std::string> encodeDefault(const RecordField& field) {
  DefaultEncoder encoder;
  return encoder.appendDefaultOf(field, 0) ? std::optional(std::move(encoder.out)) : std::nullopt;
}

}  // namespace osmia::engine::avro
