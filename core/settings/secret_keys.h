#pragma once

#include <algorithm>
#include <string_view>

#include "core/base/ascii.h"

namespace osmia::engine {

/// A key that holds one of these, in any letter case, has a secret for its value.
inline constexpr std::string_view kSecretWords[] = {
    "password",      "passwd",        "pwd",          "passphrase",   "secret",
    "access.key",    "access_key",    "accesskey",    "account.key",  "encryption.key",
    "session.token", "session_token", "access.token", "access_token", "encryption-key",
    "securitytoken", "api_key",       "api.key",      "apikey",       "private_key",
    "private.key",   "auth_token",    "api_token"};

/// Whether the value of a setting or option of this name must never be shown.
inline bool isSecretKey(std::string_view key) {
  const std::string lower = toLowerAscii(key);
  if (lower == "passwordvariable") return false;  // It only says where the password is.
  return std::ranges::any_of(kSecretWords,
                             [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

}  // namespace osmia::engine
