#include <fcntl.h>
#include <unistd.h>

#include "osmia/sql_text.h"
#include "repl/options.h"
#include "repl/piped_script.h"
#include "repl/shell/shell.h"
#include "repl/signals.h"
#include "repl/sqoop/sqoop.h"

namespace osmia::repl {
namespace {

enum ExitStatus : uint8_t { kSuccess = 0, kFailure = 1, kBadUsage = 2, kInterrupted = 130, kCutShort = 141 };

/// If the caller has closed one, the first file to be opened would take its number, and have results written into it.
void occupyStandardDescriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

/// Returns copies, and overwrites the passwords in the originals, which ps shows to every user of the machine.
std::vector<std::string> takeArguments(std::span<char*> originals) {
  std::vector<std::string> copies(originals.begin(), originals.end());
  for (size_t i = 0; i < copies.size(); ++i) {
    const std::string& argument = copies[i];
    const bool followsFlag = i > 0 && copies[i - 1].starts_with('-') && copies[i - 1].ends_with("-password");
    std::string shown = followsFlag ? std::string(argument.size(), '*') : hidePasswords(argument);
    // A value that is all of the rest of its argument may hold quotes and semicolons.
    if (const size_t start = shown.find("=*"); start != std::string::npos && start < shown.find_first_of(" ?"))
      std::fill(shown.begin() + static_cast<ptrdiff_t>(start) + 1, shown.end(), '*');
    std::ranges::copy(shown, originals[i]);
  }
  return copies;
}

void blameOptions(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

Connection connect(const Options& options) {
  // A bad limit is bad usage, and a warehouse that cannot be opened is not, so the limit is tried alone first.
  if (const std::string& limit = options.database.memoryLimit; !limit.empty())
    blameOptions([&] { const Database trial({.memoryLimit = limit}); });
  Connection connection = Database(options.database).connect();
  blameOptions([&] {
    for (const auto& [key, value] : options.settings) connection.set(key, value);
  });
  if (options.firstDatabase)
    connection.runScript("USE " + quoteName(*options.firstDatabase), "--database", [](Result&) {});
  return connection;
}

void run(const Options& options) {
  if (!options.reply.empty()) return Output().write(options.reply);
  Connection connection = connect(options);
  const InterruptHandler interruptHandler(connection);
  Runner runner(connection,
                {.format = options.format, .showsTime = !options.isSilent, .showsProgress = !options.isSilent});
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
}

/// Says why the program ends, and returns its exit status.
int reportException() {
  try {
    throw;
  } catch (const Quit&) {
    return kSuccess;
  } catch (const ClosedPipe&) {
    return kSuccess;
  } catch (const ScriptCutShort&) {
    return kCutShort;  // In silence, as any program that SIGPIPE ends.
  } catch (const UsageError& error) {
    printError(std::string(error.what()) + "\n  `osmia --help` lists the options.");
    return kBadUsage;
  } catch (const std::exception& error) {
    printError(error.what());
    return isInterrupted() ? kInterrupted : kFailure;
  }
}

}  // namespace
}  // namespace osmia::repl

int main(int argc, char** argv) try {
  using namespace osmia::repl;
  occupyStandardDescriptors();
  ignoreWriteSignals();
  const std::vector<std::string> arguments = takeArguments({argv + 1, argv + argc});
  if (!arguments.empty() && arguments[0] == "sqoop") {
    runSqoop(std::span(arguments).subspan(1));
  } else {
    run(parseOptions(arguments));
  }
  return kSuccess;
} catch (...) {
  return osmia::repl::reportException();
}
