#pragma once

#include <optional>
#include <string>

#include "core/json/json_node.h"

// The text that parsed JSON values stand for. A function that takes `scratch` returns a view of the document where
// the text needs no change, and else of `scratch`, which it overwrites.

namespace osmia::engine {

/// How characters beyond U+FFFF are written inside quotes. Spark escapes them wherever it writes JSON as bytes.
enum class Emoji : uint8_t { Kept, Escaped };

/// Appends the text in quotes, with the escapes that it needs.
void writeJsonString(std::string& out, std::string_view text);

/// Appends the value as Spark copies it: no blanks, the shortest escapes, and fractions as Java prints a double.
void writeCompactJson(std::string& out, const JsonNode& value, Emoji emoji);

/// Half of a surrogate pair becomes `?`, as in Java, and makes the result false.
bool unescapeJsonString(const JsonNode& string, std::string& out);

/// The characters of a string or key.
inline std::string_view jsonStringValue(const JsonNode& string, std::string& scratch) {
  if (string.isCanonical) return {string.begin + 1, string.end - 1};
  unescapeJsonString(string, scratch);
  return scratch;
}

/// A string's characters, or any other value as compact JSON.
std::string_view jsonValueText(const JsonNode& value, Emoji emoji, std::string& scratch);

/// The same as get_json_object gives it: with emoji escaped, and nothing for a string with half a surrogate pair.
std::optional<std::string_view> jsonLookupText(const JsonNode& value, std::string& scratch);

/// Of a number, NaN and the infinities included.
double jsonDoubleValue(const JsonNode& number);

}  // namespace osmia::engine
