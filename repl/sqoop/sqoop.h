#pragma once

#include <span>
#include <string>

namespace osmia::repl {

/// Runs `osmia sqoop` with the arguments that follow it.
void runSqoop(std::span<const std::string> arguments);

}  // namespace osmia::repl
