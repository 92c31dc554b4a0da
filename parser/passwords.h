#pragma once

#include <string>
#include <string_view>

#include "core/settings/secret_keys.h"

namespace osmia::engine {

/// The same text with `*` for each byte of every password, whether an option's value or a part of a URL. It
/// also takes text that is not valid SQL.
std::string hidePasswords(std::string_view text);

}  // namespace osmia::engine
