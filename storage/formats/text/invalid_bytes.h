#pragma once

#include <string>
#include <string_view>

#include "core/base/buffer.h"

// What the option `replaceInvalidBytes` does. Text in another encoding is transcoded first, with a byte that is invalid
// in UTF-8 for whatever was invalid in it, so that all errors are then found, counted and replaced in one place.

namespace osmia::engine {

/// Takes one code unit from the front of `input`, which is invalid in `encoding`, and returns the byte to stand for it.
char skipInvalidUnit(std::string_view& input, std::string_view encoding);

/// Puts U+FFFD in the place of each invalid sequence of UTF-8, and returns how many there were.
size_t replaceInvalidUtf8(Buffer& text);

}  // namespace osmia::engine
