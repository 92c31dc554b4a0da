#pragma once

#include "functions/registry/call_site.h"

namespace osmia::engine {

/// How an aggregate picks one row of each group, whose first argument is then the result.
enum class Choice : uint8_t {
  First,
  Last,
  FirstNotNull,
  LastNotNull,
  Least,  ///< By the last argument, skipping rows where that is NULL.
  Greatest,
};

/// For one or two arguments of any types.
BoundAggregate bindChosenRow(const CallSite& site, const Exprs& arguments, Choice choice);

}  // namespace osmia::engine
