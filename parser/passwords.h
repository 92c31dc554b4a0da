#pragma once

#include <string>
#include <string_view>

namespace osmia::engine {

/// Whether the value of a setting or option of this name must never be shown.
bool isSecretKey(std::string_view key);

/// The same text with `*` for each byte of every password, whether an option's value or a part of a URL. It
/// also takes text that is not valid SQL.
std::string hidePasswords(std::string_view text);

}  // namespace osmia::engine
