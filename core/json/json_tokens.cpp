#include "core/json/json_tokens.h"

#include <algorithm>

#include "core/base/ascii.h"

namespace osmia::engine {
namespace {

bool isHexDigit(char c) { return isDigit(c) || (toLowerAscii(c) >= 'a' && toLowerAscii(c) <= 'f'); }
bool isNameByte(char c) { return isLetter(c) || isDigit(c) || c == '_' || c == '$' || static_cast<uint8_t>(c) >= 0x80; }

const char* skipDigits(const char* at, const char* end) {
  while (at < end && isDigit(*at)) ++at;
  return at;
}

/// `at` follows the backslash. Null for a bad escape.
const char* skipEscape(const char* at, const char* end, const JsonSyntax& syntax) {
  if (at == end) return nullptr;
  switch (*at) {
    case 'u': return end - at > 4 && std::all_of(at + 1, at + 5, isHexDigit) ? at + 5 : nullptr;
    case '"':
    case '\\':
    case '/':
    case 'b':
    case 'f':
    case 'n':
    case 'r':
    case 't': return at + 1;
    default: return syntax.allowsAnyEscape || (*at == '\'' && syntax.allowsSingleQuotes) ? at + 1 : nullptr;
  }
}

/// Java prints a double from 0.001 up to 10,000,000 without an exponent, and 15 digits survive the trip through one.
bool printsAsWritten(std::string_view whole, std::string_view fraction) {
  if (whole.size() > 7 || whole.size() + fraction.size() > 15) return false;
  if (fraction.size() > 1 && fraction.back() == '0') return false;
  return whole != "0" || !fraction.starts_with("000");
}

inline JsonToken scanWord(const char* at, const char* end, std::string_view word, JsonKind kind) {
  if (!std::string_view(at, end).starts_with(word)) return {};
  at += word.size();
  if (at < end && isNameByte(*at)) return {};
  return {at, kind, kind != JsonKind::Float};
}

JsonToken scanNonNumericNumber(const char* at, const char* end) {
  for (const std::string_view word : {"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"}) {
    if (const JsonToken token = scanWord(at, end, word, JsonKind::Float); token.end != nullptr) return token;
  }
  return {};
}

}  // namespace

JsonToken scanJsonString(const char* at, const char* end, char quote, const JsonSyntax& syntax) {
  bool isCanonical = quote == '"';
  while (at < end) {
    const char c = *at++;
    if (c == quote) return {at, JsonKind::String, isCanonical};
    if (isPlainStringByte(c)) continue;
    isCanonical = false;
    if (c == '\\') at = skipEscape(at, end, syntax);
    if (at == nullptr || (static_cast<uint8_t>(c) < ' ' && !syntax.allowsControlCharacters)) break;
  }
  return {};
}

JsonToken scanJsonNumber(const char* at, const char* end, const JsonSyntax& syntax) {
  const bool isNegative = at < end && *at == '-';
  const char* digits = at + (isNegative ? 1 : 0);
  const char* next = skipDigits(digits, end);
  const std::string_view whole(digits, next);
  if (whole.empty()) return syntax.allowsNonNumericNumbers ? scanNonNumericNumber(at, end) : JsonToken{};
  const bool hasLeadingZero = whole.size() > 1 && whole[0] == '0';
  if (hasLeadingZero && !syntax.allowsLeadingZeros) return {};

  JsonToken token{next, JsonKind::Integer, !hasLeadingZero && !(isNegative && whole[0] == '0')};
  if (next < end && *next == '.') {
    digits = next + 1;
    next = skipDigits(digits, end);
    if (next == digits) return {};
    token = {next, JsonKind::Float, !hasLeadingZero && printsAsWritten(whole, {digits, next})};
  }
  if (next < end && toLowerAscii(*next) == 'e') {
    digits = next + (end - next > 1 && (next[1] == '+' || next[1] == '-') ? 2 : 1);
    next = skipDigits(digits, end);
    if (next == digits) return {};
    token = {next, JsonKind::Float, false};
  }
  return token;
}

JsonToken scanJsonScalar(const char* at, const char* end, const JsonSyntax& syntax) {
  switch (*at) {
    case '"': return scanJsonString(at + 1, end, '"', syntax);
    case '\'': return syntax.allowsSingleQuotes ? scanJsonString(at + 1, end, '\'', syntax) : JsonToken{};
    case 't': return scanWord(at, end, "true", JsonKind::Boolean);
    case 'f': return scanWord(at, end, "false", JsonKind::Boolean);
    case 'n': return scanWord(at, end, "null", JsonKind::Null);
    default: return scanJsonNumber(at, end, syntax);
  }
}

JsonToken scanJsonKey(const char* at, const char* end, const JsonSyntax& syntax) {
  if (*at == '"' || *at == '\'') return scanJsonScalar(at, end, syntax);
  const auto isKeyByte = [](char c) {
    return isNameByte(c) || c == '@' || c == '#' || c == '*' || c == '+' || c == '-';
  };
  if (!syntax.allowsUnquotedKeys || !isKeyByte(*at)) return {};
  return {std::find_if_not(at, end, isKeyByte), JsonKind::String, false};
}

const char* skipJsonBlanks(const char* at, const char* end, const JsonSyntax& syntax) {
  while (true) {
    while (at < end && isJsonBlank(*at)) ++at;
    if (!syntax.allowsComments) return at;
    const std::string_view rest(at, end);
    if (rest.starts_with("//")) {
      at += std::min(rest.find_first_of("\r\n"), rest.size());
      continue;
    }
    const size_t close = rest.starts_with("/*") ? rest.find("*/", 2) : std::string_view::npos;
    if (close == std::string_view::npos) return at;
    at += close + 2;
  }
}

}  // namespace osmia::engine
