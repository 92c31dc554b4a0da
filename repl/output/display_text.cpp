#include "repl/output/display_text.h"

#include <fmt/format.h>
#include <utf8proc.h>

namespace osmia::repl {
namespace {

constexpr int32_t kNotUtf8 = -1;

struct Character {
  int32_t code;
  size_t size;

  size_t width() const { return code < 0x80 ? 1 : utf8proc_charwidth(code); }
};

Character firstCharacter(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  if (bytes[0] < 0x80) return {bytes[0], 1};
  int32_t code = 0;
  const utf8proc_ssize_t size = utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &code);
  return size > 0 ? Character{code, static_cast<size_t>(size)} : Character{kNotUtf8, 1};
}

/// The C1 controls, line separators and marks of writing direction, and the two characters that XML forbids.
bool isWideControl(int32_t code) {
  return (code >= 0x80 && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) ||
         code == 0xFFFE || code == 0xFFFF;
}

std::string escapeByte(char byte) {
  switch (byte) {
    case '\t': return "\\t";
    case '\n': return "\\n";
    case '\r': return "\\r";
    default: return fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
  }
}

}  // namespace

std::string showControls(std::string_view text, std::string_view kept) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, size] = firstCharacter(text);
    if ((code < ' ' || code == 0x7F) && kept.find(text[0]) == std::string_view::npos) {
      shown += escapeByte(text[0]);
    } else if (isWideControl(code)) {
      shown += fmt::format("\\u{:04X}", code);
    } else {
      shown += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return shown;
}

size_t displayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const Character character = firstCharacter(text);
    width += character.width();
    text.remove_prefix(character.size);
  }
  return width;
}

std::string shorten(std::string_view text, size_t width) {
  if (displayWidth(text) <= width) return std::string(text);
  size_t end = 0;
  for (size_t used = 0;;) {
    const Character character = firstCharacter(text.substr(end));
    used += character.width();
    if (used >= width) break;
    end += character.size;
  }
  return std::string(text.substr(0, end)) + (width > 0 ? "…" : "");
}

std::string fit(std::string_view text, size_t width, Alignment alignment) {
  std::string fitted = shorten(text, width);
  fitted.insert(alignment == Alignment::Left ? fitted.size() : 0, width - displayWidth(fitted), ' ');
  return fitted;
}

std::string repeat(std::string_view text, size_t count) {
  std::string repeated;
  while (count-- > 0) repeated += text;
  return repeated;
}

std::string paint(std::string_view text, Colour colour, const Screen& screen) {
  if (!screen.hasColour || colour == Colour::Plain || text.empty()) return std::string(text);
  return fmt::format("\x1B[{}m{}\x1B[0m", static_cast<int>(colour), text);
}

std::string toLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

}  // namespace osmia::repl
