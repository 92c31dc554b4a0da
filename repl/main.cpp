#include <fcntl.h>

#include <unistd.h>
#include <span>

#include "launchers/launchers.h"
#include "osmia/sql_text.h"
#include "repl/check.h"
#include "repl/program.h"
#include "repl/serve.h"
#include "repl/signals.h"

namespace osmia::repl {
namespace {

/// If the caller has closed one, the first file to be opened would take its number, and have results written into it.
void occupyStandardDescriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

/// Returns copies, and overwrites the passwords in the originals, which ps shows to every user of the machine.
std::vector<std::string> takeArguments(std::span<char*> originals, std::string_view program) {
  std::vector<std::string> copies(originals.begin(), originals.end());
  for (size_t i = 0; i < copies.size(); ++i) {
    const std::string& argument = copies[i];
    const std::string_view before = i > 0 ? std::string_view(copies[i - 1]) : "";
    const bool followsFlag =
        (before.starts_with('-') && before.ends_with("-password")) || (before == "-p" && program == "beeline");
    std::string shown = followsFlag ? std::string(argument.size(), '*') : hidePasswords(argument);
    // A value that is all of the rest of its argument may hold quotes and semicolons.
    if (const size_t start = shown.find("=*"); start != std::string::npos && start < shown.find_first_of(" ?"))
      std::fill(shown.begin() + static_cast<ptrdiff_t>(start) + 1, shown.end(), '*');
    std::ranges::copy(shown, originals[i]);
  }
  return copies;
}

int runOsmia(const std::vector<std::string>& arguments) {
  const std::string command = arguments.empty() ? "" : arguments[0];
  if (command == "check") return runCheck({arguments.begin() + 1, arguments.end()});
  if (command == "serve") return runServe({arguments.begin() + 1, arguments.end()});
  if (command == "sqoop") return launchers::runOsmiaSqoop({arguments.begin() + 1, arguments.end()});
  return runProgram(parseOptions(arguments)) ? kFailure : kSuccess;
}

}  // namespace
}  // namespace osmia::repl

int main(int argc, char** argv) try {
  using namespace osmia::repl;
  occupyStandardDescriptors();
  ignoreWriteSignals();
  const std::string_view path = argv[0];
  const std::string_view program = path.substr(path.rfind('/') + 1);
  const std::vector<std::string> arguments = takeArguments({argv + 1, argv + argc}, program);
  const osmia::launchers::Launcher launcher = osmia::launchers::findLauncher(program);
  return launcher != nullptr ? launcher(arguments) : runOsmia(arguments);
} catch (...) {
  return osmia::repl::reportException("osmia");
}
