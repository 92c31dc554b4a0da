#include <fmt/format.h>

#include <algorithm>

#include "core/base/ascii.h"
#include "core/regex/java_syntax.h"

namespace osmia::engine {
namespace {

constexpr std::string_view kPosixClasses[] = {"Lower", "Upper", "ASCII", "Alpha", "Digit",  "Alnum", "Punct",
                                              "Graph", "Print", "Blank", "Cntrl", "XDigit", "Space"};

/// What follows `Is` or `java`, and PCRE2's name for it.
constexpr std::pair<std::string_view, std::string_view> kProperties[] = {
    {"alphabetic", "Alphabetic"},
    {"alpha", "Alphabetic"},
    {"ideographic", "Ideographic"},
    {"letter", "L"},
    {"letterordigit", "Xan"},
    {"alnum", "Xan"},
    {"lowercase", "Lowercase"},
    {"lower", "Lowercase"},
    {"uppercase", "Uppercase"},
    {"upper", "Uppercase"},
    {"titlecase", "Lt"},
    {"punctuation", "P"},
    {"punct", "P"},
    {"control", "Cc"},
    {"isocontrol", "Cc"},
    {"whitespace", "White_Space"},
    {"space", "White_Space"},
    {"spacechar", "Z"},
    {"digit", "Nd"},
    {"hexdigit", "Hex_Digit"},
    {"emoji", "Emoji"},
};

struct Block {
  std::string_view name;
  uint32_t first;
  uint32_t last;
};

/// PCRE2 knows no Unicode blocks. These are the ones in common use.
constexpr Block kBlocks[] = {
    {"basiclatin", 0x0000, 0x007F},
    {"latin1supplement", 0x0080, 0x00FF},
    {"latinextendeda", 0x0100, 0x017F},
    {"latinextendedb", 0x0180, 0x024F},
    {"combiningdiacriticalmarks", 0x0300, 0x036F},
    {"greek", 0x0370, 0x03FF},
    {"cyrillic", 0x0400, 0x04FF},
    {"hebrew", 0x0590, 0x05FF},
    {"arabic", 0x0600, 0x06FF},
    {"devanagari", 0x0900, 0x097F},
    {"thai", 0x0E00, 0x0E7F},
    {"generalpunctuation", 0x2000, 0x206F},
    {"currencysymbols", 0x20A0, 0x20CF},
    {"miscellaneoussymbols", 0x2600, 0x26FF},
    {"dingbats", 0x2700, 0x27BF},
    {"cjksymbolsandpunctuation", 0x3000, 0x303F},
    {"hiragana", 0x3040, 0x309F},
    {"katakana", 0x30A0, 0x30FF},
    {"cjkunifiedideographsextensiona", 0x3400, 0x4DBF},
    {"cjkunifiedideographs", 0x4E00, 0x9FFF},
    {"hangulsyllables", 0xAC00, 0xD7AF},
    {"cjkcompatibilityideographs", 0xF900, 0xFAFF},
    {"halfwidthandfullwidthforms", 0xFF00, 0xFFEF},
    {"miscellaneoussymbolsandpictographs", 0x1F300, 0x1F5FF},
    {"emoticons", 0x1F600, 0x1F64F},
    {"cjkunifiedideographsextensionb", 0x20000, 0x2A6DF},
};

/// Without case, blanks, hyphens and underscores.
std::string normalize(std::string_view name) {
  std::string plain = toLowerAscii(name);
  std::erase_if(plain, [](char c) { return !isLetter(c) && !isDigit(c); });
  return plain;
}

bool removePrefix(std::string_view& name, std::initializer_list<std::string_view> prefixes) {
  const auto* found = std::ranges::find_if(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
  if (found != prefixes.end()) name.remove_prefix(found->size());
  return found != prefixes.end();
}

std::string rangesOf(const Block& block, bool isNegated) {
  const auto range = [](uint32_t first, uint32_t last) { return fmt::format("\\x{{{:x}}}-\\x{{{:x}}}", first, last); };
  if (!isNegated) return range(block.first, block.last);
  return (block.first > 0 ? range(0, block.first - 1) : "") + range(block.last + 1, 0x10FFFF);
}

}  // namespace

std::string translateJavaProperty(std::string_view name, bool isNegated) {
  const auto property = [&](std::string_view text) { return fmt::format("\\{}{{{}}}", isNegated ? 'P' : 'p', text); };
  if (std::ranges::find(kPosixClasses, name) != std::end(kPosixClasses)) {
    return fmt::format("[:{}{}:]", isNegated ? "^" : "", toLowerAscii(name));
  }
  if (std::string_view rest = name; removePrefix(rest, {"In", "blk=", "block="})) {
    const Block* block = std::ranges::find(kBlocks, normalize(rest), &Block::name);
    if (block != std::end(kBlocks)) return rangesOf(*block, isNegated);
  }
  if (removePrefix(name, {"Is", "java", "sc=", "script="})) {
    for (const auto& [javaName, pcreName] : kProperties) {
      if (javaName == normalize(name)) return property(pcreName);
    }
    // A bare script name would take in what PCRE2 calls its extensions, such as `。` for Han.
    if (name.size() > 2) return property("sc:" + normalize(name));
  }
  removePrefix(name, {"gc=", "general_category="});
  return property(name == "LC" ? "L&" : normalize(name));
}

}  // namespace osmia::engine
