#pragma once

#include <optional>
#include <string>
#include <string_view>

// A separator of Hive's is one byte, which may be above 127 and so be invalid in the UTF-8 around it. Inside Osmia it
// is the character of Latin-1 that has the same code. `bytes` lists such separators.

namespace osmia::engine {

/// The UTF-8 of the character that stands for a byte.
std::string characterForByte(char byte);

/// The byte that a separator stands for, if it is one character from U+0080 to U+00FF.
std::optional<char> byteForCharacter(std::string_view separator);

/// Turns each of `bytes` that is no part of a character into its character. Nothing if the text also has such a
/// character already, as the two could then not be told apart.
std::optional<std::string> widenSeparators(std::string_view text, std::string_view bytes);

/// The reverse, for text that is written.
std::string narrowSeparators(std::string_view text, std::string_view bytes);

}  // namespace osmia::engine
