#pragma once

#include "functions/expression/expr.h"

namespace osmia::engine {

/// The same call, but an error that it raises while the statement runs points at `span`.
ExprPtr locateCall(const Expr& call, Span span);

}  // namespace osmia::engine
