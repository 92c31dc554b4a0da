#include "core/text/utf8.h"

#include <utf8proc.h>

#include "core/base/ascii.h"
#include "core/base/bytes.h"

namespace osmia::engine {
namespace {

constexpr uint64_t kHighBits = 0x8080808080808080;
constexpr size_t kWord = sizeof(uint64_t);
constexpr char32_t kCapitalSigma = U'Σ';

bool hasAsciiWordAt(std::string_view text, size_t at) {
  return at + kWord <= text.size() && (loadUnaligned<uint64_t>(text.data() + at) & kHighBits) == 0;
}

bool isInvalid(char32_t codePoint, size_t bytesRead) { return codePoint == kReplacementCharacter && bytesRead == 1; }

/// The upper case forms of Latin, Greek and Armenian letters that take several characters, which utf8proc lacks.
std::string_view expandedUpperCase(char32_t codePoint) {
  switch (codePoint) {
    case 0x00DF: return "SS";
    case 0x0149: return "\u02BCN";
    case 0x01F0: return "J\u030C";
    case 0x0390: return "\u0399\u0308\u0301";
    case 0x03B0: return "\u03A5\u0308\u0301";
    case 0x0587: return "\u0535\u0552";
    case 0xFB00: return "FF";
    case 0xFB01: return "FI";
    case 0xFB02: return "FL";
    case 0xFB03: return "FFI";
    case 0xFB04: return "FFL";
    case 0xFB05:
    case 0xFB06: return "ST";
    default: return {};
  }
}

bool hasCase(char32_t codePoint) {
  const CharacterClass found = classifyCharacter(codePoint);
  return found == CharacterClass::UpperCase || found == CharacterClass::LowerCase;
}

template <char (*kMap)(char)>
void appendMappedAscii(std::string& out, std::string_view text) {
  out += text;
  for (char *c = out.data() + out.size() - text.size(), *end = c + text.size(); c < end; ++c) *c = kMap(*c);
}

/// Calls `map(codePoint, end)` for each character, and copies invalid bytes as they are.
template <typename Map>
void mapCharacters(std::string& out, std::string_view text, const Map& map) {
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const char32_t codePoint = readCodePoint(text, at);
    if (isInvalid(codePoint, at - begin)) {
      out.push_back(text[begin]);
    } else {
      map(codePoint, at);
    }
  }
}

}  // namespace

bool isAscii(std::string_view text) {
  uint64_t bits = 0;
  if (text.size() < kWord) {
    for (const char c : text) bits |= static_cast<uint8_t>(c);
  } else {
    for (size_t at = 0; at + kWord < text.size(); at += kWord) bits |= loadUnaligned<uint64_t>(text.data() + at);
    bits |= loadUnaligned<uint64_t>(text.data() + text.size() - kWord);
  }
  return (bits & kHighBits) == 0;
}

size_t countCharacters(std::string_view text) {
  if (isAscii(text)) return text.size();
  size_t count = 0;
  for (size_t at = 0; at < text.size();) {
    const bool isAsciiWord = hasAsciiWordAt(text, at);
    at += isAsciiWord ? kWord : characterSize(text, at);
    count += isAsciiWord ? kWord : 1;
  }
  return count;
}

size_t skipCharacters(std::string_view text, size_t count) {
  if (count >= text.size()) return text.size();
  if (isAscii(text.substr(0, count))) return count;
  size_t at = 0;
  for (; count > 0 && at < text.size(); --count) at += characterSize(text, at);
  return at;
}

char32_t readCodePoint(std::string_view text, size_t& at) {
  if (isAscii(text[at])) return text[at++];
  utf8proc_int32_t codePoint = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data() + at),
                                     static_cast<utf8proc_ssize_t>(text.size() - at), &codePoint);
  at += size > 0 ? size : 1;
  return size > 0 ? codePoint : kReplacementCharacter;
}

std::u32string toCodePoints(std::string_view text) {
  std::u32string codePoints;
  for (size_t at = 0; at < text.size();) codePoints += readCodePoint(text, at);
  return codePoints;
}

void appendCodePoint(std::string& out, char32_t codePoint) {
  uint8_t bytes[4];
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(codePoint), bytes);
  out.append(reinterpret_cast<const char*>(bytes), size);
}

void appendValidUtf8(std::string& out, std::string_view text) {
  if (isAscii(text)) {
    out += text;
    return;
  }
  for (size_t at = 0; at < text.size();) {
    const size_t end = at + characterSize(text, at);
    const char32_t codePoint = readCodePoint(text, at);
    appendCodePoint(out, codePoint);
    // A character that is cut short counts as one error.
    while (at < end && isContinuationByte(text[at])) ++at;
  }
}

CharacterClass classifyCharacter(char32_t codePoint) {
  switch (utf8proc_category(static_cast<utf8proc_int32_t>(codePoint))) {
    case UTF8PROC_CATEGORY_LU: return CharacterClass::UpperCase;
    case UTF8PROC_CATEGORY_LL: return CharacterClass::LowerCase;
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO: return CharacterClass::OtherLetter;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ME: return CharacterClass::Mark;
    case UTF8PROC_CATEGORY_ND: return CharacterClass::Digit;
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP: return CharacterClass::Space;
    case UTF8PROC_CATEGORY_CC: return CharacterClass::Control;
    default: return CharacterClass::Other;
  }
}

void appendUpperCase(std::string& out, std::string_view text) {
  if (isAscii(text)) return appendMappedAscii<toUpperAscii>(out, text);
  mapCharacters(out, text, [&](char32_t codePoint, size_t) {
    const std::string_view expanded = expandedUpperCase(codePoint);
    out += expanded;
    if (expanded.empty()) appendCodePoint(out, utf8proc_toupper(static_cast<utf8proc_int32_t>(codePoint)));
  });
}

void appendLowerCase(std::string& out, std::string_view text) {
  if (isAscii(text)) return appendMappedAscii<toLowerAscii>(out, text);
  char32_t previous = ' ';
  mapCharacters(out, text, [&](char32_t codePoint, size_t end) {
    const bool isFinalSigma =
        codePoint == kCapitalSigma && hasCase(previous) && (end == text.size() || !hasCase(readCodePoint(text, end)));
    appendCodePoint(out, isFinalSigma ? U'ς' : utf8proc_tolower(static_cast<utf8proc_int32_t>(codePoint)));
    if (codePoint == U'İ') out += "\u0307";
    previous = codePoint;
  });
}

void appendTitleCase(std::string& out, char32_t codePoint) {
  const std::string_view expanded = expandedUpperCase(codePoint);
  if (expanded.empty()) return appendCodePoint(out, utf8proc_totitle(static_cast<utf8proc_int32_t>(codePoint)));
  out += expanded[0];
  for (const char c : expanded.substr(1)) out += toLowerAscii(c);
}

size_t displayWidth(std::string_view text) {
  size_t width = 0;
  for (size_t at = 0; at < text.size();) {
    width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(readCodePoint(text, at)));
  }
  return width;
}

}  // namespace osmia::engine
