#include "repl/program.h"

#include <fmt/format.h>
#include <unistd.h>

#include "osmia/sql_text.h"
#include "repl/piped_script.h"
#include "repl/shell/shell.h"
#include "repl/signals.h"

namespace osmia::repl {
namespace {

void blameOptions(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace

void prepareSession(Connection& connection, const Options& options) {
  blameOptions([&] {
    for (const auto& [key, value] : options.settings) connection.set(key, value);
  });
  if (options.firstDatabase)
    connection.runScript("USE " + quoteName(*options.firstDatabase), "--database", [](Result&) {});
}

Connection connect(const Options& options) {
  // A bad limit is bad usage, and a warehouse that cannot be opened is not, so the limit is tried alone first.
  if (const std::string& limit = options.database.memoryLimit; !limit.empty())
    blameOptions([&] { const Database trial({.memoryLimit = limit}); });
  Connection connection = Database(options.database).connect();
  prepareSession(connection, options);
  return connection;
}

std::optional<Error> runProgram(Options options) {
  if (!options.reply.empty()) {
    Output().write(options.reply);
    return std::nullopt;
  }
  Connection connection = connect(options);
  const InterruptHandler interruptHandler(connection);
  for (const std::string& sql : options.setUpSql) connection.execute(sql);
  Runner runner(connection, std::move(options.preferences));
  for (const std::string& path : options.startUpFiles) runner.runFile(path);
  for (const auto& [isFile, pathOrSql] : options.scripts) {
    if (isFile) {
      runner.runFile(pathOrSql);
    } else {
      runner.runText(pathOrSql, "-e");
    }
  }
  if (options.scripts.empty()) {
    if (isatty(STDIN_FILENO)) {
      runShell(runner);
    } else {
      runPipedScript(runner);
    }
  }
  return runner.lastError();
}

int reportException(std::string_view program, int badUsage, int failure) {
  try {
    throw;
  } catch (const Quit&) {
    return kSuccess;
  } catch (const ClosedPipe&) {
    return kSuccess;
  } catch (const ScriptCutShort&) {
    return kCutShort;  // In silence, as any program that SIGPIPE ends.
  } catch (const UsageError& error) {
    printError(fmt::format("{}\n  `{} --help` lists the options.", error.what(), program));
    return badUsage;
  } catch (const std::exception& error) {
    printError(error.what());
    return isInterrupted() ? kInterrupted : failure;
  }
}

}  // namespace osmia::repl
