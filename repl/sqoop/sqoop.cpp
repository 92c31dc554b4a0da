#include "repl/sqoop/sqoop.h"

#include <fmt/core.h>

#include <cstring>
#include <fstream>

#include "repl/options.h"
#include "repl/output/output.h"
#include "repl/signals.h"
#include "repl/sqoop/transfer.h"

namespace osmia::repl {
namespace {

constexpr std::string_view kHelp = R"(Copies rows between MySQL and Osmia, with Sqoop's flags.
Usage: osmia sqoop import|export --connect jdbc:mysql://HOST:PORT/DB [FLAGS]

Both:    --username NAME  --password TEXT | --password-file FILE (default: $MYSQL_PWD)
         --table NAME  --columns A,B  --fields-terminated-by CHAR  --escaped-by CHAR
         -w,--warehouse DIR (default: $OSMIA_WAREHOUSE)  -D KEY=VALUE
import:  --where CONDITION | --query SQL  --split-by COLUMN --boundary-query SQL
         --hive-import  --hive-overwrite  --create-hive-table  --hive-database NAME  --hive-table NAME
         --hive-partition-key NAME  --hive-partition-value TEXT  --hive-drop-import-delims
         --target-dir DIR  --delete-target-dir  --append  --null-string TEXT  --null-non-string TEXT
export:  --export-dir DIR, or /user/hive/warehouse/DB.db/TABLE for a table
         --input-fields-terminated-by CHAR  --input-null-string TEXT  --input-null-non-string TEXT
         --update-key COLUMN --update-mode allowinsert
)";

/// Through the environment, the password is never part of a statement.
void providePassword(const SqoopFlags& flags) {
  if (!flags.has("password") && !flags.has("password-file")) return;
  std::string password = flags.value("password");
  if (flags.has("password-file")) {
    std::string path = flags.value("password-file");
    if (path.starts_with("file://")) path.erase(0, std::string_view("file://").size());
    std::ifstream file(path);
    if (!file) throw Error(fmt::format("cannot open the password file `{}`: {}", path, std::strerror(errno)));
    if (!std::getline(file, password)) throw Error(fmt::format("the password file `{}` holds no line", path));
    if (password.starts_with("\xEF\xBB\xBF")) password.erase(0, 3);
    if (password.ends_with('\r')) password.pop_back();
  }
  setenv("MYSQL_PWD", password.c_str(), 1);
}

}  // namespace

void runSqoop(std::span<const std::string> arguments) {
  const std::string tool = arguments.empty() ? "help" : arguments[0];
  if (tool == "help" || tool == "--help") return Output().write(kHelp);
  if (tool != "import" && tool != "export") throw UsageError("`osmia sqoop` is followed by import, export or help");
  const SqoopFlags flags(tool, arguments.subspan(1));
  if (flags.has("help")) return Output().write(kHelp);
  providePassword(flags);
  Connection connection = Database({.warehouse = flags.value("warehouse")}).connect();
  for (const auto& [key, value] : flags.settings()) connection.set(key, value);
  const InterruptHandler interruptHandler(connection);
  const Transfer transfer(flags, connection);
  printNote(tool == "import" ? fmt::format("Imported {} row(s)", importRows(transfer))
                             : fmt::format("Exported {} row(s)", exportRows(transfer)));
}

}  // namespace osmia::repl
