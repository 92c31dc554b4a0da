#include "storage/formats/text/byte_separators.h"

#include "core/text/utf8.h"

namespace osmia::engine {
namespace {

constexpr char32_t kLastOfLatin1 = 0xFF;

bool standsForOneOf(char32_t codePoint, std::string_view bytes) {
  return codePoint <= kLastOfLatin1 && bytes.find(static_cast<char>(codePoint)) != std::string_view::npos;
}

}  // namespace

std::string characterForByte(char byte) {
  std::string character;
  appendCodePoint(character, static_cast<uint8_t>(byte));
  return character;
}

std::optional<char> byteForCharacter(std::string_view separator) {
  const std::u32string codePoints = toCodePoints(separator);
  if (isAscii(separator) || codePoints.size() != 1 || codePoints[0] > kLastOfLatin1) return std::nullopt;
  return static_cast<char>(codePoints[0]);
}

std::optional<std::string> widenSeparators(std::string_view text, std::string_view bytes) {
  std::string widened;
  bool hasByte = false;
  bool hasCharacter = false;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at;
    const char32_t codePoint = readCodePoint(text, at);
    if (codePoint == kReplacementCharacter && bytes.find(text[start]) != std::string_view::npos) {
      hasByte = true;
      widened += characterForByte(text[start]);
      at = start + 1;
    } else {
      hasCharacter |= standsForOneOf(codePoint, bytes);
      widened += text.substr(start, at - start);
    }
  }
  if (hasByte && hasCharacter) return std::nullopt;
  return widened;
}

std::string narrowSeparators(std::string_view text, std::string_view bytes) {
  std::string narrowed;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at;
    const char32_t codePoint = readCodePoint(text, at);
    if (standsForOneOf(codePoint, bytes)) {
      narrowed += static_cast<char>(codePoint);
    } else {
      narrowed += text.substr(start, at - start);
    }
  }
  return narrowed;
}

}  // namespace osmia::engine
