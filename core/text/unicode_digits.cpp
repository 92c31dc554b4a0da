#include "core/text/unicode_digits.h"

#include "core/text/utf8.h"

namespace osmia::engine {
namespace {

bool isDecimalDigit(char32_t codePoint) { return classifyCharacter(codePoint) == CharacterClass::Digit; }

/// Unicode keeps the digits of a script together, from 0 to 9. One such run may follow another directly.
char asciiDigitFor(char32_t digit) {
  char32_t first = digit;
  while (isDecimalDigit(first - 1)) --first;
  return static_cast<char>('0' + (digit - first) % 10);
}

}  // namespace

std::string withAsciiDigits(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const char32_t codePoint = readCodePoint(text, at);
    if (!isAscii(text[begin]) && isDecimalDigit(codePoint)) {
      plain += asciiDigitFor(codePoint);
    } else {
      plain += text.substr(begin, at - begin);
    }
  }
  return plain;
}

}  // namespace osmia::engine
