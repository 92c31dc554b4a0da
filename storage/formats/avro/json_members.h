#pragma once

#include <charconv>

#include "core/json/json_text.h"
#include "core/json/json_tokens.h"

// The parts of the JSON in which schemas and their default values are written.

namespace osmia::engine::avro {

/// Java's parser of schemas takes comments.
inline constexpr JsonSyntax kSchemaSyntax{.allowsNonNumericNumbers = true, .allowsComments = true};

/// A string's characters, or any other value's source.
inline std::string textOf(const JsonNode& value) {
  std::string scratch;
  return std::string(value.is(JsonKind::String) ? jsonStringValue(value, scratch) : value.source());
}

inline std::optional<int64_t> integerOf(std::string_view text) {
  int64_t number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Null if there is none, or if `object` is no object.
inline const JsonNode* findMember(const JsonNode& object, std::string_view key) {
  if (!object.is(JsonKind::Object)) return nullptr;
  for (const JsonNode& candidate : object.keys()) {
    if (textOf(candidate) == key) return &candidate.value();
  }
  return nullptr;
}

}  // namespace osmia::engine::avro
