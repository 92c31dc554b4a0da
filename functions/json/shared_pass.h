#pragma once

#include "functions/expression/expr.h"

// What the optimizer needs to turn many JSON look-ups on one value into one pass over each document.

namespace osmia::engine {

/// Whether the expression is a STRING look-up with a constant path or key in the document that is its operand(0), as
/// get_json_object is, and each column of json_tuple.
bool isJsonLookup(const Expr& expr);

/// A Call named `json_extract_all` that gives a STRUCT, never NULL, whose field i equals lookups[i] with `document`
/// as its operand(0).
ExprPtr makeSharedJsonPass(const ExprPtr& document, const Exprs& lookups);

}  // namespace osmia::engine
