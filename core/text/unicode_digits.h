#pragma once

#include <string>
#include <string_view>

namespace osmia::engine {

/// The text with the decimal digits of every script, such as `２` and `٢`, as ASCII digits. Java reads them all in
/// decimals and date patterns, though not in doubles.
std::string withAsciiDigits(std::string_view text);

}  // namespace osmia::engine
