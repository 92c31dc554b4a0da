#pragma once

#include "repl/runner.h"

namespace osmia::repl {

/// Runs a line such as `.format csv`, or Hive's `quit` or `exit`.
void runCommand(std::string_view line, Runner& runner);

/// With their dots.
bool isQuitCommand(std::string_view line);
std::vector<std::string> commandNames();

/// The first column of a statement's result.
std::vector<std::string> firstColumnOf(Connection& connection, const std::string& sql);

/// Names in as many columns as fit the screen, to be read downwards; one on each line where there is no screen.
std::string listInColumns(const std::vector<std::string>& names, const Screen& screen);

}  // namespace osmia::repl
