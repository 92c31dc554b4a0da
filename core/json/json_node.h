#pragma once

#include <cstdint>
#include <string_view>

namespace osmia::engine {

enum class JsonKind : uint8_t { Null, Boolean, Integer, Float, String, Array, Object };

/// One value, or one key, of a parsed document. A document's nodes lie in one array in the order of their text: an
/// array is followed by its elements, and an object by each key and then its value.
struct JsonNode {
  /// Steps over the elements of an array, or over the keys of an object.
  template <bool kAreKeys>
  struct Children {
    const JsonNode* current;
    const JsonNode* last;

    Children begin() const { return *this; }
    const JsonNode* end() const { return last; }
    bool operator!=(const JsonNode* other) const { return current != other; }
    const JsonNode& operator*() const { return *current; }
    void operator++() { current = (kAreKeys ? current + 1 : current)->next(); }
  };

  const char* begin;
  const char* end;
  /// The number of nodes that this one spans, itself included.
  uint32_t extent;
  JsonKind kind;
  /// Whether Spark, writing the value out again, is sure to give the same text. Such a string has no escapes.
  bool isCanonical;

  bool is(JsonKind wanted) const { return kind == wanted; }
  bool isNumber() const { return is(JsonKind::Integer) || is(JsonKind::Float); }
  bool isContainer() const { return kind >= JsonKind::Array; }
  /// As it stands in the document, quotes included.
  std::string_view source() const { return {begin, static_cast<size_t>(end - begin)}; }

  const JsonNode* next() const { return this + extent; }
  Children<false> elements() const { return {this + 1, next()}; }
  Children<true> keys() const { return {this + 1, next()}; }
  /// The value that belongs to this key.
  const JsonNode& value() const { return this[1]; }
};

}  // namespace osmia::engine
