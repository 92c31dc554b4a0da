#pragma once

#include <optional>
#include <string>
#include <string_view>

// Base64 as RFC 4648 has it: padded, and on one line.

namespace osmia::engine {

std::string encodeBase64(std::string_view bytes);
std::optional<std::string> decodeBase64(std::string_view text);

}  // namespace osmia::engine
