#pragma once

#include "osmia/result.h"

// For programs that write SQL, or let people type it.

namespace osmia {

/// A string literal, and a name in backticks, that Osmia reads back as exactly this text.
OSMIA_API std::string quoteString(std::string_view text);
OSMIA_API std::string quoteName(std::string_view text);

/// Whether every statement in the text has been ended by a semicolon.
OSMIA_API bool isCompleteSql(std::string_view text);

/// Whether the text holds the start of a MySQL dump, which decides how all the rest is read. It must run as one script.
OSMIA_API bool holdsMysqlDump(std::string_view text);

/// The same text with stars for every password in it, fit for a log or a history.
OSMIA_API std::string hidePasswords(std::string_view text);

/// Appends the text with U+FFFD in the place of each sequence that is not UTF-8, as Java decodes it.
OSMIA_API void appendValidUtf8(std::string& out, std::string_view text);

/// In upper case.
OSMIA_API std::vector<std::string> sqlKeywords();

}  // namespace osmia
