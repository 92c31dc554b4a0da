#include "launchers/option_lines.h"

#include <fmt/format.h>

#include <fstream>
#include <utility>

#include "repl/options.h"

namespace osmia::launchers {

std::vector<std::string> readOptionLines(const std::string& path, const std::string& kind) {
  const std::string shown = fmt::format("the {} file `{}`", kind, path);
  std::ifstream file(path);
  if (!file) throw repl::UsageError("cannot open " + shown);
  std::vector<std::string> lines;
  std::string joined;
  for (std::string line; std::getline(file >> std::ws, line);) {
    if (line.find('\0') != std::string::npos) throw repl::UsageError(shown + " is not in UTF-8");
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.empty() || line[0] == '#') continue;
    joined += line;
    if (joined.ends_with('\\')) {
      joined.pop_back();
    } else {
      lines.push_back(std::exchange(joined, {}));
    }
  }
  if (!joined.empty()) throw repl::UsageError(shown + " ends with a backslash");
  return lines;
}

}  // namespace osmia::launchers
