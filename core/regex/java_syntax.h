#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace osmia::engine {

struct TranslatedPattern {
  std::string text;
  /// The one text that the pattern matches, if it is nothing but plain characters.
  std::optional<std::string> literal;
  /// The longest run of plain characters that every match contains.
  std::string requiredText;
  /// Whether `(?U)` asks that `\w`, `\d` and the like cover all of Unicode.
  bool hasUnicodeClasses = false;
  /// Whether it leaves to PCRE2 where a line ends.
  bool hasNativeLineEnds = false;
};

/// PCRE2's own `.`, `^` and `$` are fast, but know only LF, CR and CRLF. Java also ends a line at U+0085, U+2028 and
/// U+2029, so a text with one of those needs them spelt out.
enum class LineEnds : uint8_t { Native, SpeltOut };

/// Throws an error that shows the start of the pattern.
[[noreturn]] void failOnPattern(std::string_view pattern, std::string_view reason);

/// Rewrites a pattern of java.util.regex in the syntax of PCRE2. Throws for one that Java rejects.
TranslatedPattern translateJavaPattern(std::string_view pattern, bool dotAll, LineEnds lineEnds);

/// What stands for Java's `\p{name}`, or its negation, inside a PCRE2 character class.
std::string translateJavaProperty(std::string_view name, bool isNegated);

}  // namespace osmia::engine
