#include "repl/shell/shell.h"

#include <fmt/format.h>

#include "osmia/sql_text.h"
#include "repl/output/display_text.h"
#include "repl/shell/history_file.h"
#include "repl/shell/line_editor.h"
#include "repl/signals.h"

namespace osmia::repl {
namespace {

/// Whether the text ends with a semicolon that ends a statement, or with a dot command.
bool isReadyToRun(std::string_view text) {
  size_t pending = 0;
  for (size_t line = 0, end = 0; line < text.size(); line = end + 1) {
    end = std::min(text.find('\n', line), text.size());
    const size_t first = text.find_first_not_of(" \t", line);
    if (first < end && text[first] == '.' && isCompleteSql(text.substr(pending, line - pending))) pending = end;
  }
  return isCompleteSql(text.substr(pending));
}

std::string promptFor(const std::string& database, bool isContinuation) {
  const std::string prompt = database == "default" ? "osmia> " : fmt::format("osmia ({})> ", showControls(database));
  return isContinuation ? fit("...> ", displayWidth(prompt), Alignment::Right) : prompt;
}

/// The lines of one entry, or nothing at the end of the input. Ctrl-C drops what was typed and starts again.
std::optional<std::string> readEntry(LineEditor& editor, Connection& connection) {
  std::string entry;
  while (true) {
    const std::optional<std::string> line = editor.readLine(
        promptFor(connection.currentDatabase(), !entry.empty()), [&](std::string_view before, std::string_view after) {
          return complete(connection, entry + std::string(before), after);
        });
    if (isInterrupted()) {
      forgetInterrupt();
      entry.clear();
    } else if (!line) {
      if (!entry.empty()) printWarning("the last statement has no semicolon, and was not run");
      return std::nullopt;
    } else {
      entry += *line;
      if (toLower(entry) == "help") return ".help";
      if (isReadyToRun(entry)) return entry;
      entry += '\n';
    }
  }
}

}  // namespace

void runShell(Runner& runner) {
  printNote(fmt::format("Osmia {}. End statements with a semicolon; .help lists the commands.", version()));
  LineEditor editor;
  HistoryFile history;
  for (const std::string& entry : history.load()) editor.remember(entry);
  while (const std::optional<std::string> entry = readEntry(editor, runner.connection())) {
    if (entry->find_first_not_of(" \t\n") == std::string::npos) continue;
    const std::string withoutPasswords = hidePasswords(*entry);
    editor.remember(withoutPasswords);
    history.append(withoutPasswords);
    try {
      runner.runText(*entry, "<shell>");
    } catch (const Error& error) {
      if (isInterrupted()) std::fputs("\r", stderr);  // Over the ^C that the terminal has echoed.
      printError(error.what());
    }
    if (runner.isPipeClosed()) return;
    forgetInterrupt();
  }
}

}  // namespace osmia::repl
