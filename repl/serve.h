#pragma once

#include <string>
#include <vector>

namespace osmia::repl {

/// Runs `osmia serve` with the arguments that follow it, until SIGTERM or SIGINT.
int runServe(const std::vector<std::string>& arguments);

}  // namespace osmia::repl
