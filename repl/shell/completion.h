#pragma once

#include "osmia/osmia.h"

namespace osmia::repl {

struct Completion {
  /// The start of a word, which ends at the cursor. Empty where there is nothing to complete.
  std::string typed;
  /// What could replace it, sorted. One that is finished ends with the space or bracket that follows it.
  std::vector<std::string> candidates;
};

/// For a cursor between two parts of an entry: commands and their files, keywords, databases, tables, functions, and
/// the columns of the tables that the entry names, or of all tables while it names none.
Completion complete(Connection& connection, std::string_view before, std::string_view after);

}  // namespace osmia::repl
