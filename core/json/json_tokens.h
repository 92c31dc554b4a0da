#pragma once

#include "core/json/json_node.h"

// The forms of JSON that Spark's parser takes, and the scanning of single strings, numbers and words.

namespace osmia::engine {

/// What is accepted beyond standard JSON. The defaults are those of get_json_object.
struct JsonSyntax {
  bool allowsSingleQuotes = true;
  bool allowsControlCharacters = true;
  bool allowsNonNumericNumbers = false;  ///< NaN, Infinity, -INF and the like.
  bool allowsLeadingZeros = false;
  bool allowsAnyEscape = false;
  bool allowsUnquotedKeys = false;
  bool allowsComments = false;
};

struct JsonToken {
  const char* end = nullptr;  ///< Null if there is no valid token.
  JsonKind kind = JsonKind::Null;
  bool isCanonical = false;
};

constexpr bool isJsonBlank(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// Whether a byte inside double quotes stands for itself, both to read and to write. Spark writes the characters of
/// four bytes, such as emoji, as escapes.
constexpr bool isPlainStringByte(char c) { return c != '"' && c != '\\' && static_cast<uint8_t>(c + 0x10) >= 0x30; }

/// `at` is just inside the opening `quote`, or further in if only plain bytes came before.
JsonToken scanJsonString(const char* at, const char* end, char quote, const JsonSyntax& syntax);

// For these, `at` is the first byte of the token.

JsonToken scanJsonNumber(const char* at, const char* end, const JsonSyntax& syntax);
/// A string, a number or a word such as `true`.
JsonToken scanJsonScalar(const char* at, const char* end, const JsonSyntax& syntax);
JsonToken scanJsonKey(const char* at, const char* end, const JsonSyntax& syntax);

/// The first byte that is not blank, nor part of an allowed comment.
const char* skipJsonBlanks(const char* at, const char* end, const JsonSyntax& syntax);

}  // namespace osmia::engine
