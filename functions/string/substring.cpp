#include "core/text/utf8.h"
#include "functions/string/text_functions.h"

// Measuring strings, and cutting parts out of them without copying.

namespace osmia::engine {
namespace {

int32_t length(std::string_view text) { return static_cast<int32_t>(countCharacters(text)); }
int32_t octetLength(BinaryView value) { return static_cast<int32_t>(value.bytes.size()); }
int32_t octetLengthOfText(std::string_view text) { return static_cast<int32_t>(text.size()); }
int32_t bitLength(BinaryView value) { return 8 * octetLength(value); }
int32_t bitLengthOfText(std::string_view text) { return 8 * octetLengthOfText(text); }

struct Window {
  size_t start;
  size_t count;
};

/// Position 0 counts as 1. A window that starts before the text keeps its end, and so is cut short.
Window windowAt(int64_t position, int64_t count, size_t length) {
  const int64_t start = position < 0 ? static_cast<int64_t>(length) + position : std::max<int64_t>(position - 1, 0);
  const int64_t first = std::max<int64_t>(start, 0);
  return {static_cast<size_t>(first), static_cast<size_t>(std::max<int64_t>(start + count - first, 0))};
}

Substring substring(std::string_view text, int32_t position, int32_t count) {
  const Window window = windowAt(position, count, position < 0 ? countCharacters(text) : 0);
  text.remove_prefix(skipCharacters(text, window.start));
  return {text.substr(0, skipCharacters(text, window.count))};
}

BinaryView substringOfBytes(BinaryView value, int32_t position, int32_t count) {
  const Window window = windowAt(position, count, value.bytes.size());
  return {value.bytes.substr(std::min(window.start, value.bytes.size()), window.count)};
}

Substring left(std::string_view text, int32_t count) { return substring(text, 1, count); }
BinaryView leftOfBytes(BinaryView value, int32_t count) { return substringOfBytes(value, 1, count); }
Substring right(std::string_view text, int32_t count) { return substring(text, -count, count); }

Substring substringIndex(std::string_view text, std::string_view delimiter, int32_t count) {
  if (delimiter.empty() || count == 0) return {};
  // As in Spark, occurrences of the delimiter may overlap.
  size_t at = count > 0 ? findText(text, delimiter) : text.rfind(delimiter);
  for (int32_t seen = 1; seen < count && at != std::string_view::npos; ++seen) at = findText(text, delimiter, at + 1);
  for (int32_t seen = -1; seen > count && at != std::string_view::npos; --seen)
    at = at == 0 ? std::string_view::npos : text.rfind(delimiter, at - 1);
  if (at == std::string_view::npos) return {text};
  return {count > 0 ? text.substr(0, at) : text.substr(at + delimiter.size())};
}

Substring splitPart(std::string_view text, std::string_view delimiter, int32_t part) {
  if (part == 0)
    throw SqlError(ErrorClass::InvalidArrayIndex,
                   "`split_part` has no index 0: the first part is 1, and the last is -1");
  const auto findFrom = [&](size_t from) {
    return delimiter.empty() ? std::string_view::npos : findText(text, delimiter, from);
  };
  if (part < 0) {
    part += 2;
    for (size_t at = findFrom(0); at != std::string_view::npos; at = findFrom(at + delimiter.size())) ++part;
    if (part <= 0) return {};
  }
  size_t begin = 0;
  for (; part > 1; --part) {
    const size_t at = findFrom(begin);
    if (at == std::string_view::npos) return {};
    begin = at + delimiter.size();
  }
  return {text.substr(begin, findFrom(begin) - begin)};
}

Substring trimLeadingSpaces(std::string_view text) {
  return {text.substr(std::min(text.find_first_not_of(' '), text.size()))};
}
Substring trimTrailingSpaces(std::string_view text) { return {text.substr(0, text.find_last_not_of(' ') + 1)}; }
Substring trimBothSpaces(std::string_view text) { return trimLeadingSpaces(trimTrailingSpaces(text).text); }

Substring trimLeading(std::string_view characters, std::string_view text) {
  while (!text.empty() && characters.find(characterAt(text, 0)) != std::string_view::npos)
    text.remove_prefix(characterSize(text, 0));
  return {text};
}

Substring trimTrailing(std::string_view characters, std::string_view text) {
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && isContinuationByte(text[last])) --last;
    if (characters.find(text.substr(last)) == std::string_view::npos) break;
    text = text.substr(0, last);
  }
  return {text};
}

Substring trimBoth(std::string_view characters, std::string_view text) {
  return trimLeading(characters, trimTrailing(characters, text).text);
}

ExprPtr bindBtrim(CallSite& site) {
  return site.invoke("trim", site.size() == 1 ? Exprs{site[0]} : Exprs{site[1], site[0]});
}

void registerLengths(FunctionRegistry& registry) {
  registry.addScalar<length>({.name = "length",
                              .aliases = {"char_length", "character_length", "len"},
                              .parameters = "text",
                              .summary = "The number of characters in a string, or of bytes in a binary value.",
                              .examples = {{"length('数据 x')", "4"}}});
  registry.addScalar<octetLength>({.name = "length"});
  registry.addScalar<octetLengthOfText>({.name = "octet_length",
                                         .parameters = "text",
                                         .summary = "The number of bytes in a string, as UTF-8, or in a binary value.",
                                         .examples = {{"octet_length('数据')", "6"}}});
  registry.addScalar<octetLength>({.name = "octet_length"});
  registry.addScalar<bitLengthOfText>({.name = "bit_length",
                                       .parameters = "text",
                                       .summary = "The number of bits in a string, as UTF-8, or in a binary value.",
                                       .examples = {{"bit_length('ab')", "16"}}});
  registry.addScalar<bitLength>({.name = "bit_length"});
}

void registerParts(FunctionRegistry& registry) {
  registry.addScalar<substring>(
      {.name = "substring",
       .aliases = {"substr"},
       .parameters = "text, position[, length]",
       .summary = "The characters, or the bytes of a binary value, from a position that counts from 1 or back from -1.",
       .examples = {{"substring('warehouse', 5)", "house"}, {"substring('warehouse', -5, 2)", "ho"}}});
  registry.addScalar<substringOfBytes>({.name = "substring"});
  addDefaults(registry, "substring", 2, {INT32_MAX});
  registry.addScalar<left>({.name = "left",
                            .parameters = "text, length",
                            .summary = "The first characters of a string.",
                            .examples = {{"left('warehouse', 4)", "ware"}}});
  registry.addScalar<leftOfBytes>({.name = "left"});
  registry.addScalar<right>({.name = "right",
                             .parameters = "text, length",
                             .summary = "The last characters of a string.",
                             .examples = {{"right('warehouse', 5)", "house"}}});
  registry.addScalar<substringIndex>(
      {.name = "substring_index",
       .parameters = "text, delimiter, count",
       .summary = "What comes before the count-th delimiter or, for a negative count, after the count-th from the end.",
       .examples = {{"substring_index('a.b.c', '.', 2)", "a.b"}, {"substring_index('a.b.c', '.', -1)", "c"}}});
  registry.addScalar<splitPart>(
      {.name = "split_part",
       .parameters = "text, delimiter, part",
       .summary = "One of the parts between delimiters, counted from 1 or back from -1; empty if there are too few.",
       .examples = {{"split_part('a.b.c', '.', 2)", "b"}}});
}

void registerTrims(FunctionRegistry& registry) {
  registry.addScalar<trimBothSpaces>({.name = "trim",
                                      .parameters = "[characters, ]text",
                                      .summary = "Removes spaces, or any of the given characters, from both ends.",
                                      .examples = {{"trim('  a b ')", "a b"}, {"trim(BOTH '0' FROM '0120')", "12"}}});
  registry.addScalar<trimBoth>({.name = "trim"});
  registry.addScalar<trimLeadingSpaces>({.name = "ltrim",
                                         .parameters = "[characters, ]text",
                                         .summary = "Removes spaces, or any of the given characters, from the start.",
                                         .examples = {{"ltrim('  a')", "a"}, {"ltrim('0', '0120')", "120"}}});
  registry.addScalar<trimLeading>({.name = "ltrim"});
  registry.addScalar<trimTrailingSpaces>({.name = "rtrim",
                                          .parameters = "[characters, ]text",
                                          .summary = "Removes spaces, or any of the given characters, from the end.",
                                          .examples = {{"rtrim('a  ')", "a"}, {"rtrim('0', '0120')", "012"}}});
  registry.addScalar<trimTrailing>({.name = "rtrim"});
  registry.addScalar({.name = "btrim",
                      .parameters = "text[, characters]",
                      .summary = "As trim, with the characters last.",
                      .examples = {{"btrim('[a]', '[]')", "a"}}},
                     anyArguments(1, 2), bindBtrim);
}

}  // namespace

void registerSubstringFunctions(FunctionRegistry& registry) {
  registerLengths(registry);
  registerParts(registry);
  registerTrims(registry);
}

}  // namespace osmia::engine
