#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

// Characters of UTF-8 text. A character is a code point. Text may be invalid: nothing here fails or reads past its end.

namespace osmia::engine {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

constexpr bool isAscii(char c) { return static_cast<uint8_t>(c) < 0x80; }
constexpr bool isContinuationByte(char c) { return (static_cast<uint8_t>(c) & 0xC0) == 0x80; }

/// The bytes of the character that starts at `at`. As in Spark only the first byte is consulted, and one that starts
/// no character stands alone.
constexpr size_t characterSize(std::string_view text, size_t at) {
  const auto first = static_cast<uint8_t>(text[at]);
  if (first < 0xC2 || first > 0xF4) return 1;
  return std::min<size_t>(first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4, text.size() - at);
}

constexpr std::string_view characterAt(std::string_view text, size_t at) {
  return text.substr(at, characterSize(text, at));
}

bool isAscii(std::string_view text);
size_t countCharacters(std::string_view text);
/// The bytes that the first `count` characters take; all of them if there are fewer.
size_t skipCharacters(std::string_view text, size_t count);

/// Reads the character at `at`, and moves past it. An invalid byte reads as kReplacementCharacter.
char32_t readCodePoint(std::string_view text, size_t& at);
std::u32string toCodePoints(std::string_view text);
void appendCodePoint(std::string& out, char32_t codePoint);

/// Appends the text with kReplacementCharacter in the place of each invalid sequence.
void appendValidUtf8(std::string& out, std::string_view text);

enum class CharacterClass : uint8_t { UpperCase, LowerCase, OtherLetter, Mark, Digit, Space, Control, Other };

CharacterClass classifyCharacter(char32_t codePoint);

/// Unicode's full case mappings, for no language in particular: `ß` becomes `SS`, and a final `Σ` becomes `ς`.
void appendUpperCase(std::string& out, std::string_view text);
void appendLowerCase(std::string& out, std::string_view text);
/// The form that one character takes at the start of a word.
void appendTitleCase(std::string& out, char32_t codePoint);

/// The columns that the text takes on a terminal: two for a Chinese character, none for a combining mark.
size_t displayWidth(std::string_view text);

}  // namespace osmia::engine
