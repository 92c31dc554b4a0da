#include "repl/shell/history_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "repl/output/output.h"

namespace osmia::repl {

HistoryFile::HistoryFile() {
  if (const char* chosen = std::getenv("OSMIA_HISTORY")) {
    path_ = chosen;
  } else if (const char* home = std::getenv("HOME")) {
    path_ = std::string(home) + "/.osmia_history";
  }
}

std::vector<std::string> HistoryFile::load() const {
  std::vector<std::string> entries;
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('\t') && !entries.empty()) {
      entries.back() += '\n' + line.substr(1);
    } else {
      entries.push_back(line);
    }
  }
  return entries;
}

void HistoryFile::append(std::string_view entry) {
  if (path_.empty()) return;
  std::string lines;
  for (const char c : entry.substr(entry.find_first_not_of(" \t\n"))) lines += c == '\n' ? "\n\t" : std::string{c};
  lines += '\n';

  constexpr mode_t kOwnerOnly = 0600;
  const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, kOwnerOnly);
  struct stat status = {};
  const bool isSaved = file >= 0 && fstat(file, &status) == 0 &&
                       (!S_ISREG(status.st_mode) || fchmod(file, kOwnerOnly) == 0) &&
                       write(file, lines.data(), lines.size()) >= 0;
  if (!isSaved) {
    printWarning(fmt::format("history cannot be saved in `{}`: {}", path_, std::strerror(errno)));
    path_.clear();
  }
  if (file >= 0) close(file);
}

}  // namespace osmia::repl
