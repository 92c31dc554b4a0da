#pragma once

#include <span>

namespace osmia::repl {

/// Runs `osmia sqoop` with the arguments that follow it. It overwrites a password among them, so that ps does not
/// show it.
void runSqoop(std::span<char*> arguments);

}  // namespace osmia::repl
