#pragma once

#include "repl/runner.h"

namespace osmia::repl {

/// Runs the script on standard input. Statements run as they arrive, so another program can wait for each answer.
void runPipedScript(Runner& runner);

}  // namespace osmia::repl
