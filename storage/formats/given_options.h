#pragma once

#include "storage/formats/file_format.h"

// For a choice that several options and settings can make, of which the first that is given counts.

namespace osmia::engine {

/// What the user has given, in lower case; nothing where a default holds.
using Given = std::optional<std::string>;

/// `key` is in lower case.
Given givenOption(const FormatSpec& spec, const std::string& key);
/// `key` is in the table of known settings.
Given givenSetting(const StatementContext& context, std::string_view key);
/// The keys of a format's own Java library come from the table, or else from the session.
Given givenProperty(const FormatSpec& spec, const StatementContext& context, const std::string& key);

Given firstGiven(std::initializer_list<Given> choices);

}  // namespace osmia::engine
