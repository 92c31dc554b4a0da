#pragma once

#include "repl/output/formats.h"

namespace osmia::repl {

/// A box with names and types on top. On a terminal it leaves out the middle rows and columns that do not fit, and
/// says so; anywhere else it holds every value in full.
std::unique_ptr<Formatter> makeTableFormatter(const std::vector<Field>& columns, const Layout& layout);

}  // namespace osmia::repl
