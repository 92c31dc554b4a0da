#include "core/json/json_text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/json/json_tokens.h"
#include "core/text/format_value.h"
#include "core/text/parse_value.h"
#include "core/text/utf8.h"

namespace osmia::engine {
namespace {

constexpr char32_t kFirstHighSurrogate = 0xD800;
constexpr char32_t kFirstLowSurrogate = 0xDC00;
constexpr char32_t kFirstBeyondBasicPlane = 0x10000;

bool isSurrogate(char32_t unit) { return unit >> 11 == kFirstHighSurrogate >> 11; }

void appendUnitEscape(std::string& out, char32_t unit) {
  out += "\\u";
  for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789ABCDEF"[unit >> shift & 0xF];
}

void appendEscaped(std::string& out, char32_t character, Emoji emoji) {
  switch (character) {
    case '"': out += "\\\""; return;
    case '\\': out += "\\\\"; return;
    case '\b': out += "\\b"; return;
    case '\f': out += "\\f"; return;
    case '\n': out += "\\n"; return;
    case '\r': out += "\\r"; return;
    case '\t': out += "\\t"; return;
  }
  if (character < ' ' || isSurrogate(character)) return appendUnitEscape(out, character);
  if (character < kFirstBeyondBasicPlane || emoji == Emoji::Kept) return appendCodePoint(out, character);
  appendUnitEscape(out, kFirstHighSurrogate + ((character - kFirstBeyondBasicPlane) >> 10));
  appendUnitEscape(out, kFirstLowSurrogate + (character & 0x3FF));
}

/// The number in the `\uXXXX` that `text` begins with.
char32_t escapedUnit(std::string_view text) {
  uint32_t unit = 0;
  std::from_chars(text.data() + 2, text.data() + 6, unit, 16);
  return unit;
}

/// Removes a `\uXXXX`, or two that make a surrogate pair.
char32_t takeUnicodeEscape(std::string_view& text) {
  const char32_t high = escapedUnit(text);
  text.remove_prefix(6);
  if (high >> 10 != kFirstHighSurrogate >> 10 || !text.starts_with("\\u")) return high;
  const char32_t low = escapedUnit(text);
  if (low >> 10 != kFirstLowSurrogate >> 10) return high;
  text.remove_prefix(6);
  return kFirstBeyondBasicPlane + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

char unescapeLetter(char letter) {
  switch (letter) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    default: return letter;
  }
}

/// Hands over a string's characters in order: its `\u` escapes as code points, and all else as runs of UTF-8.
template <typename OnBytes, typename OnCodePoint>
void readString(const JsonNode& string, const OnBytes& onBytes, const OnCodePoint& onCodePoint) {
  const bool isQuoted = *string.begin == '"' || *string.begin == '\'';
  std::string_view rest = isQuoted ? std::string_view(string.begin + 1, string.end - 1) : string.source();
  while (!rest.empty()) {
    if (rest[0] != '\\') {
      const std::string_view run = rest.substr(0, rest.find('\\'));
      onBytes(run);
      rest.remove_prefix(run.size());
    } else if (rest[1] == 'u') {
      onCodePoint(takeUnicodeEscape(rest));
    } else {
      const char byte = unescapeLetter(rest[1]);
      onBytes(std::string_view(&byte, 1));
      rest.remove_prefix(2);
    }
  }
}

void appendEscapedText(std::string& out, std::string_view text, Emoji emoji) {
  while (true) {
    const size_t plain = std::ranges::find_if_not(text, [](char c) { return isPlainStringByte(c); }) - text.begin();
    out += text.substr(0, plain);
    if (plain == text.size()) return;
    text.remove_prefix(plain);
    size_t size = 1;
    if (isAscii(text[0])) {
      appendEscaped(out, text[0], emoji);
    } else if (emoji == Emoji::Escaped) {
      size = 0;
      appendEscaped(out, readCodePoint(text, size), emoji);
    } else {
      out += text[0];
    }
    text.remove_prefix(size);
  }
}

void writeInteger(std::string& out, std::string_view text) {
  const size_t firstSignificant = text.find_first_not_of("-0");
  if (firstSignificant == std::string_view::npos) return out.push_back('0');
  if (text[0] == '-') out += '-';
  out += text.substr(firstSignificant);
}

void writeFloat(std::string& out, double value) {
  const std::string_view quote = std::isfinite(value) ? "" : "\"";
  out += quote;
  formatDouble(out, value);
  out += quote;
}

}  // namespace

void writeJsonString(std::string& out, std::string_view text) {
  out += '"';
  appendEscapedText(out, text, Emoji::Kept);
  out += '"';
}

void writeCompactJson(std::string& out, const JsonNode& value, Emoji emoji) {
  if (value.isCanonical) {
    out += value.source();
  } else if (value.is(JsonKind::Integer)) {
    writeInteger(out, value.source());
  } else if (value.is(JsonKind::Float)) {
    writeFloat(out, jsonDoubleValue(value));
  } else if (value.is(JsonKind::String)) {
    out += '"';
    readString(
        value, [&](std::string_view bytes) { appendEscapedText(out, bytes, emoji); },
        [&](char32_t character) { appendEscaped(out, character, emoji); });
    out += '"';
  } else {
    const bool isObject = value.is(JsonKind::Object);
    out += isObject ? '{' : '[';
    size_t position = 0;  // Seen as elements, an object's keys and values alternate.
    for (const JsonNode& child : value.elements()) {
      if (position > 0) out += isObject && position % 2 == 1 ? ':' : ',';
      writeCompactJson(out, child, emoji);
      ++position;
    }
    out += isObject ? '}' : ']';
  }
}

bool unescapeJsonString(const JsonNode& string, std::string& out) {
  bool isWhole = true;
  out.clear();
  readString(
      string, [&](std::string_view bytes) { out += bytes; },
      [&](char32_t character) {
        isWhole = isWhole && !isSurrogate(character);
        appendCodePoint(out, isSurrogate(character) ? '?' : character);
      });
  return isWhole;
}

std::string_view jsonValueText(const JsonNode& value, Emoji emoji, std::string& scratch) {
  if (value.is(JsonKind::String)) return jsonStringValue(value, scratch);
  if (value.isCanonical) return value.source();
  scratch.clear();
  writeCompactJson(scratch, value, emoji);
  return scratch;
}

std::optional<std::string_view> jsonLookupText(const JsonNode& value, std::string& scratch) {
  if (value.isCanonical || !value.is(JsonKind::String)) return jsonValueText(value, Emoji::Escaped, scratch);
  if (!unescapeJsonString(value, scratch)) return std::nullopt;
  return scratch;
}

double jsonDoubleValue(const JsonNode& number) {
  const double value = parseDouble(number.source()).value_or(NAN);
  return number.is(JsonKind::Integer) ? value + 0.0 : value;  // The integer -0 is just 0.
}

}  // namespace osmia::engine
