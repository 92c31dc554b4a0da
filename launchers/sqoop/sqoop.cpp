#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "launchers/launchers.h"
#include "launchers/shared_home.h"
#include "launchers/sqoop/transfer.h"
#include "repl/program.h"
#include "repl/signals.h"

namespace osmia::launchers {
namespace {

constexpr std::string_view kHelp = R"(Copies rows between MySQL and Osmia, with Sqoop's flags.
Usage: sqoop import|export|eval|list-databases|list-tables --connect jdbc:mysql://HOST:PORT/DB [FLAGS]

All:     --username NAME  --password TEXT | --password-file FILE (default: $MYSQL_PWD)  --options-file FILE
         -w,--warehouse DIR (default: $OSMIA_WAREHOUSE)  -D KEY=VALUE
import and export:
         --table NAME  --columns A,B  --fields-terminated-by CHAR  --escaped-by CHAR
         --hcatalog-table NAME  --hcatalog-database NAME  --hcatalog-partition-keys A,B  --hcatalog-partition-values X,Y
import:  --where CONDITION | --query SQL  --split-by COLUMN --boundary-query SQL
         --incremental append|lastmodified  --check-column COLUMN  --last-value TEXT  --merge-key COLUMN
         --hive-import  --hive-overwrite  --create-hive-table  --hive-database NAME  --hive-table NAME
         --hive-partition-key NAME  --hive-partition-value TEXT  --map-column-hive A=TYPE,B=TYPE
         --hive-drop-import-delims | --hive-delims-replacement TEXT
         --create-hcatalog-table | --drop-and-create-hcatalog-table  --hcatalog-storage-stanza SQL
         --target-dir DIR  --delete-target-dir  --append  --null-string TEXT  --null-non-string TEXT
         -z,--compress  --compression-codec NAME  --as-parquetfile
export:  --export-dir DIR, or /user/hive/warehouse/DB.db/TABLE for a table
         --input-fields-terminated-by CHAR  --input-null-string TEXT  --input-null-non-string TEXT
         --update-key COLUMNS  --update-mode updateonly|allowinsert
eval:    -e,--query SQL
)";

/// As in Sqoop, a path is the cluster's unless it says `file:`. One that the cluster lacks is the machine's own.
std::string readPasswordFile(std::string path, Connection& connection) {
  std::string bytes;
  const FileCommandOutput output{[&](std::string_view part) { bytes += part; }, [](std::string_view /*error*/) {}};
  if (connection.runFileCommand({"-cat", path}, output) != 0) {
    if (path.starts_with("file://")) path.erase(0, std::string_view("file://").size());
    std::ifstream file(path);
    if (!file) throw Error(fmt::format("cannot open the password file `{}`: {}", path, std::strerror(errno)));
    bytes.assign(std::istreambuf_iterator<char>(file), {});
  }
  if (bytes.empty()) throw Error(fmt::format("the password file `{}` holds no line", path));
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes.substr(0, bytes.find_first_of("\r\n"));
}

/// Through the environment, the password is never part of a statement.
void providePassword(const SqoopFlags& flags, Connection& connection) {
  if (flags.has("password-file")) {
    setenv("MYSQL_PWD", readPasswordFile(flags.value("password-file"), connection).c_str(), 1);
  } else if (flags.has("password")) {
    setenv("MYSQL_PWD", flags.value("password").c_str(), 1);
  }
}

void runSqoopTool(const Arguments& given, bool isLauncher) {
  const Arguments arguments = withOptionsFilesRead(given);
  const std::string tool = arguments.empty() ? "help" : arguments[0];
  if (tool == "help" || tool == "--help") return repl::Output().write(kHelp);
  if (tool == "version") return repl::Output().write(fmt::format("osmia {}\n", version()));
  const SqoopFlags flags(tool, std::span(arguments).subspan(1));
  if (flags.has("help")) return repl::Output().write(kHelp);

  repl::Options options;
  options.database.warehouse = flags.value("warehouse");
  options.settings.assign(flags.settings().begin(), flags.settings().end());
  if (isLauncher) useSharedHome(options);
  Connection connection = repl::connect(options);
  providePassword(flags, connection);
  const repl::InterruptHandler interruptHandler(connection);
  const Transfer transfer(flags, connection, !options.database.warehouse.empty());
  if (tool == "import") return repl::printNote(fmt::format("Imported {} row(s)", importRows(transfer)));
  if (tool == "export") return repl::printNote(fmt::format("Exported {} row(s)", exportRows(transfer)));
  return tool == "eval" ? evaluateOnServer(transfer) : listOnServer(transfer, tool == "list-tables");
}

}  // namespace

int runOsmiaSqoop(const Arguments& arguments) {
  runSqoopTool(arguments, false);
  return repl::kSuccess;
}

int runSqoop(const Arguments& arguments) try {
  runSqoopTool(arguments, true);
  return repl::kSuccess;
} catch (const Error&) {
  return repl::reportException("sqoop", repl::kFailure);
}

}  // namespace osmia::launchers
