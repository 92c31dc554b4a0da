#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace osmia::engine {

/// Where a dump starts in a script: at the first comment or statement that only mysqldump, mariadb-dump or a tool like
/// them writes. It goes on to the end. The text is in any encoding that extends ASCII.
std::optional<size_t> findMysqlDump(std::string_view script);

/// Whether the script is what `mysqldump --compact --no-create-info` writes: nothing but INSERTs, to the byte in its
/// manner. As a person might write the same, nothing proves it to be a dump.
bool looksLikeDumpedRows(std::string_view script);

/// What the user has said about a dump. Each may be empty.
struct DumpSettings {
  /// The encoding of its text, if the dump does not name it rightly.
  std::string encoding;
  /// The time zone of its TIMESTAMPs, if the dump does not name it.
  std::string timeZone;
};

/// The same script in UTF-8, line for line, with what Spark SQL would read differently spelt in Spark's way. A dump has
/// the raw bytes of a BLOB in quotes, and means neither an octal escape by `\012` nor a variable by `${x}`. Its
/// TIMESTAMPs, but not its DATETIMEs, are in UTC. Throws where the dump leaves a value open to two readings.
/// `source` names the script in errors.
std::string translateMysqlDump(std::string_view script, const DumpSettings& settings, bool isSessionInUtc,
                               std::string_view source);

}  // namespace osmia::engine
