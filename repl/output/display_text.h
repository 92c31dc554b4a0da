#pragma once

#include "repl/output/output.h"

// Text as a terminal shows it, where a Chinese character takes two cells and an accent none.

namespace osmia::repl {

/// The text with an escape such as `\n` or `\x1B` for each control character not in `kept`, and each byte that is not
/// UTF-8, so that data cannot move the cursor or reorder a line.
std::string showControls(std::string_view text, std::string_view kept = "");

size_t displayWidth(std::string_view text);

/// The text, cut short with `…` if it is wider than `width`.
std::string shorten(std::string_view text, size_t width);

enum class Alignment : uint8_t { Left, Right };

/// The text shortened or padded to exactly `width`.
std::string fit(std::string_view text, size_t width, Alignment alignment = Alignment::Left);

std::string repeat(std::string_view text, size_t count);

/// The values are the terminal's own codes.
enum class Colour : uint8_t { Plain = 0, Bold = 1, Dim = 2, Red = 31, Green, Yellow, Blue, Magenta, Cyan };

std::string paint(std::string_view text, Colour colour, const Screen& screen);

std::string toLower(std::string_view text);

}  // namespace osmia::repl
