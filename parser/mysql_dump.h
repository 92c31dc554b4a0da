#pragma once

#include <string>
#include <string_view>

namespace osmia::engine {

/// Whether the bytes begin as the output of mysqldump or mariadb-dump does.
bool isMysqlDump(std::string_view bytes);

/// The same script, line for line, with what Spark SQL would read differently spelt in Spark's way. A dump has the raw
/// bytes of a BLOB in quotes, and means neither an octal escape by `\012` nor a variable by `${x}`. Its
/// TIMESTAMPs, but not its DATETIMEs, are in UTC. `source` names the dump in errors.
std::string translateMysqlDump(std::string_view bytes, std::string_view source);

}  // namespace osmia::engine
