#pragma once

#include <string>
#include <vector>

namespace osmia::repl {

/// `$OSMIA_HISTORY`, or `~/.osmia_history`, which only its owner may read. An entry's second and later lines start with
/// a tab. Entries are only ever appended, each in one write, so several shells can share the file.
class HistoryFile {
 public:
  HistoryFile();

  /// Oldest first.
  std::vector<std::string> load() const;
  /// If it fails, it warns once and saves no more.
  void append(std::string_view entry);

 private:
  std::string path_;
};

}  // namespace osmia::repl
