#pragma once

#include <string>

#include "core/runtime/account.h"
#include "executor/pipeline/pipeline.h"

// What EXPLAIN ANALYZE measures of each operator.
namespace osmia::engine {

/// Counts the rows that `producer` gives, and charges what happens to them next to `consumer`.
Transform meter(Account& producer, Account* consumer);

/// As `rows=10 time=1.5ms memory=0.1MB`.
std::string describe(const Account& account);

}  // namespace osmia::engine
