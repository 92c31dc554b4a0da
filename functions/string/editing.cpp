#include <array>

#include "core/text/utf8.h"
#include "functions/string/text_functions.h"

// New strings made by changing, padding or repeating the characters of one string.

namespace osmia::engine {
namespace {

void initcap(std::string& out, std::string_view text) {
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find(' ', begin), text.size() - 1) + 1;
    appendTitleCase(out, readCodePoint(text, begin));
    if (begin < end) appendLowerCase(out, text.substr(begin, end - begin));
    begin = end;
  }
}

ExprPtr bindUp(CallSite& site) { return site.invoke("upper", {site.cast(site[0], TypeKind::String)}); }

void repeat(std::string& out, std::string_view text, int32_t count) {
  if (count <= 0 || text.empty()) return;
  checkTextSize(UInt128{text.size()} * count);
  const size_t begin = out.size();
  const size_t size = text.size() * count;
  out += text;
  while (out.size() < begin + size) out.append(out, begin, begin + size - out.size());
}

void space(std::string& out, int32_t count) { repeat(out, " ", count); }

enum class Side : uint8_t { Left, Right };

/// `measure` and `skip` say what is counted: characters or bytes.
template <typename Measure, typename Skip>
void pad(std::string& out, Side side, std::string_view text, int32_t length, std::string_view filler, Measure measure,
         Skip skip) {
  if (length <= 0) return;
  text = text.substr(0, skip(text, length));
  const size_t missing = length - measure(text);
  const size_t fillerLength = measure(filler);
  if (side == Side::Right) out += text;
  if (fillerLength > 0) {
    repeat(out, filler, static_cast<int32_t>(missing / fillerLength));
    out += filler.substr(0, skip(filler, missing % fillerLength));
  }
  if (side == Side::Left) out += text;
}

template <Side kSide>
void padText(std::string& out, std::string_view text, int32_t length, std::string_view filler) {
  pad(out, kSide, text, length, filler, countCharacters, skipCharacters);
}

template <Side kSide>
void padBytes(std::string& out, BinaryView value, int32_t length, BinaryView filler) {
  pad(
      out, kSide, value.bytes, length, filler.bytes, [](std::string_view bytes) { return bytes.size(); },
      [](std::string_view, size_t count) { return count; });
}

/// Bytes are counted only if both the value and the filler are BINARY.
template <Side kSide>
ExprPtr bindPadding(CallSite& site) {
  const bool isBinary = site.type(0).is(TypeKind::Binary) && (site.size() == 2 || site.type(2).is(TypeKind::Binary));
  const Type type = isBinary ? TypeKind::Binary : TypeKind::String;
  if (site.size() == 2) {
    const Value filler = Value::string(std::string(1, isBinary ? '\0' : ' '), type);
    return site.invoke(site.name(), {site[0], site[1], Expr::literal(filler)});
  }
  site.coerce(0, type);
  site.coerce(1, TypeKind::Int);
  site.coerce(2, type);
  const auto write = isBinary ? writeRows<padBytes<kSide>> : writeRows<padText<kSide>>;
  return site.call(type, kernelOf([=](const Arguments& arguments) { return write(arguments, type); }));
}

void reverse(std::string& out, std::string_view text) {
  if (isAscii(text)) {
    out.assign(text.rbegin(), text.rend());
    return;
  }
  out.resize(text.size());
  for (size_t at = 0; at < text.size();) {
    const std::string_view character = characterAt(text, at);
    at += character.size();
    character.copy(out.data() + text.size() - at, character.size());
  }
}

void replace(std::string& out, std::string_view text, std::string_view search, std::string_view replacement) {
  if (search.size() == 1 && replacement.size() == 1) {
    out += text;
    const char from = search[0];
    const char to = replacement[0];
    for (char& c : std::span(out).last(text.size())) c = c == from ? to : c;
    return;
  }
  size_t begin = 0;
  for (size_t at = 0; !search.empty() && (at = findText(text, search, begin)) != std::string_view::npos;) {
    out.append(text, begin, at - begin).append(replacement);
    begin = at + search.size();
    if (replacement.size() > search.size()) checkTextSize(out.size());
  }
  out.append(text, begin);
}

void translateCharacters(std::string& out, std::string_view text, std::string_view from, std::string_view to) {
  for (size_t at = 0; at < text.size();) {
    const std::string_view character = characterAt(text, at);
    at += character.size();
    const size_t found = from.find(character);
    if (found == std::string_view::npos) {
      out += character;
    } else if (const size_t place = skipCharacters(to, countCharacters(from.substr(0, found))); place < to.size()) {
      out += characterAt(to, place);
    }
  }
}

void translate(std::string& out, std::string_view text, std::string_view from, std::string_view to) {
  if (!isAscii(from) || !isAscii(to)) return translateCharacters(out, text, from, to);
  // For each byte: 0 to keep it, kDropped, or 1 more than what it becomes.
  constexpr uint8_t kDropped = UINT8_MAX;
  std::array<uint8_t, 256> changes{};
  for (size_t i = from.size(); i-- > 0;) changes[from[i]] = i < to.size() ? to[i] + 1 : kDropped;
  out = text;
  char* next = out.data();
  for (const char c : text) {
    const uint8_t change = changes[static_cast<uint8_t>(c)];
    *next = change == 0 ? c : static_cast<char>(change - 1);
    next += change == kDropped ? 0 : 1;
  }
  out.resize(next - out.data());
}

ExprPtr bindOverlay(CallSite& site) {
  const bool isBinary = site.type(0).is(TypeKind::Binary) && site.type(1).is(TypeKind::Binary);
  for (size_t i = 0; i < site.size(); ++i) {
    site.coerce(i, i >= 2 ? TypeKind::Int : isBinary ? TypeKind::Binary : TypeKind::String);
  }
  const auto integer = [](int32_t value) { return Expr::literal(Value::integer(value)); };
  ExprPtr replaced = site.invoke("length", {site[1]});
  if (site.size() == 4) replaced = Expr::caseWhen({site.invoke("<", {site[3], integer(0)}), replaced, site[3]});
  return site.invoke("concat", {site.invoke("left", {site[0], site.invoke("-", {site[2], integer(1)})}), site[1],
                                site.invoke("substring", {site[0], site.invoke("+", {site[2], replaced})})});
}

/// What stands for upper case letters, lower case letters, digits and everything else; nothing keeps the character.
using MaskCharacters = std::array<std::optional<std::string>, 4>;

void mask(std::string& out, std::string_view text, const MaskCharacters& masks) {
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const CharacterClass kind = classifyCharacter(readCodePoint(text, at));
    const std::optional<std::string>& substitute = masks[kind == CharacterClass::UpperCase   ? 0
                                                         : kind == CharacterClass::LowerCase ? 1
                                                         : kind == CharacterClass::Digit     ? 2
                                                                                             : 3];
    out += substitute ? *substitute : text.substr(begin, at - begin);
  }
}

ExprPtr bindMask(CallSite& site) {
  MaskCharacters masks{"X", "x", "n", std::nullopt};
  for (size_t i = 1; i < site.size(); ++i) {
    const Value substitute = site.requireConstant(i, TypeKind::String);
    masks[i - 1] = substitute.isNull() ? std::nullopt : std::optional<std::string>(substitute.asString());
    if (masks[i - 1] && countCharacters(*masks[i - 1]) != 1) {
      throw SqlError("argument {} of `mask` must be one character or NULL", i + 1);
    }
    // The kernel has what it needs, and a NULL among its arguments would make the result NULL.
    if (substitute.isNull()) site.replace(i, Expr::literal(Value::string("")));
  }
  const auto maskText = [masks, out = std::string()](std::string_view text) mutable -> std::string_view {
    out.clear();
    mask(out, text, masks);
    return out;
  };
  return site.call(TypeKind::String, plainKernel(TypeKind::String, maskText));
}

void quote(std::string& out, std::string_view text) {
  out += '\'';
  replace(out, text, "'", "\\'");
  out += '\'';
}

void registerCases(FunctionRegistry& registry) {
  addWriter<appendLowerCase>(registry, {.name = "lower",
                                        .aliases = {"lcase"},
                                        .parameters = "text",
                                        .summary = "The text in lower case.",
                                        .examples = {{"lower('Élan')", "élan"}}});
  addWriter<appendUpperCase>(registry, {.name = "upper",
                                        .aliases = {"ucase"},
                                        .parameters = "text",
                                        .summary = "The text in upper case.",
                                        .examples = {{"upper('straße')", "STRASSE"}}});
  registry.addScalar({.name = "up",
                      .classNames = {"udf.Up"},
                      .parameters = "value",
                      .summary = "Any value as upper-case text.",
                      .examples = {{"up('straw b')", "STRAW B"}, {"up(array(true))", "[TRUE]"}}},
                     anyArguments(1), bindUp);
  addWriter<initcap>(registry, {.name = "initcap",
                                .parameters = "text",
                                .summary = "Each word with a capital first letter and the rest in lower case. Only "
                                           "spaces part words.",
                                .examples = {{"initcap('hELLO wide-world')", "Hello Wide-world"}}});
}

void registerPaddings(FunctionRegistry& registry) {
  registry.addScalar({.name = "lpad",
                      .parameters = "text, length[, filler]",
                      .summary = "The text cut to a length, or filled up to it on the left.",
                      .examples = {{"lpad('7', 3, '0')", "007"}}},
                     anyArguments(2, 3), bindPadding<Side::Left>);
  registry.addScalar({.name = "rpad",
                      .parameters = "text, length[, filler]",
                      .summary = "The text cut to a length, or filled up to it on the right.",
                      .examples = {{"rpad('7', 4, 'ab')", "7aba"}}},
                     anyArguments(2, 3), bindPadding<Side::Right>);
  addWriter<repeat>(registry, {.name = "repeat",
                               .parameters = "text, count",
                               .summary = "The text so many times over.",
                               .examples = {{"repeat('ab', 3)", "ababab"}}});
  addWriter<space>(registry, {.name = "space",
                              .parameters = "count",
                              .summary = "A string of so many spaces.",
                              .examples = {{"concat('a', space(2), 'b')", "a  b"}}});
}

void registerReplacements(FunctionRegistry& registry) {
  addWriter<reverse>(registry, {.name = "reverse",
                                .parameters = "text or array",
                                .summary = "The characters of a string, or the elements of an array, last first.",
                                .examples = {{"reverse('abc')", "cba"}, {"reverse(array(1, 2))", "[2,1]"}}});
  addWriter<replace>(registry, {.name = "replace",
                                .parameters = "text, search[, replacement]",
                                .summary = "Replaces, or removes, each occurrence of a string.",
                                .examples = {{"replace('a-b-c', '-', '+')", "a+b+c"}}});
  addDefaults(registry, "replace", 2, {""});
  addWriter<translate>(registry, {.name = "translate",
                                  .parameters = "text, from, to",
                                  .summary = "Replaces each character of `from` with the one at its position in `to`, "
                                             "or removes it if there is none.",
                                  .examples = {{"translate('a-b', 'ab-', '12')", "12"}}});
  registry.addScalar(
      {.name = "overlay",
       .parameters = "text, replacement, position[, length]",
       .summary = "Puts the replacement in the place of so many characters: by default, as many as it has.",
       .examples = {{"overlay('a-b-c' PLACING '+' FROM 2)", "a+b-c"}}},
      anyArguments(3, 4), bindOverlay);
  registry.addScalar({.name = "mask",
                      .parameters = "text[, upper[, lower[, digit[, other]]]]",
                      .summary = "Hides upper case letters behind X, lower case behind x and digits behind n, or "
                                 "behind the given characters. NULL leaves a kind of character as it is.",
                      .examples = {{"mask('Ab-12')", "Xx-nn"}, {"mask('Ab-12', NULL, NULL, '*')", "Ab-**"}}},
                     {{TypeKind::String}, 1, 5}, bindMask);
  addWriter<quote>(registry, {.name = "quote",
                              .parameters = "text",
                              .summary = "The text in single quotes, with a backslash before each one inside it.",
                              .examples = {{R"(quote("it's"))", R"('it\'s')"}}});
}

}  // namespace

void registerEditingFunctions(FunctionRegistry& registry) {
  registerCases(registry);
  registerPaddings(registry);
  registerReplacements(registry);
}

}  // namespace osmia::engine
