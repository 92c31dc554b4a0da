#pragma once

#include "repl/runner.h"

namespace osmia::repl {

/// Reads statements from the terminal and runs them, through errors and interrupts, until the user leaves.
void runShell(Runner& runner);

}  // namespace osmia::repl
