#pragma once

#include "core/runtime/statement_context.h"
#include "core/vector/value.h"
#include "osmia/osmia.h"

namespace osmia::engine {

/// Typed as the literal of the same value is. Throws for a TypedText that is no value of its kind.
Value parameterValue(const Parameter& parameter, const StatementContext& context);

}  // namespace osmia::engine
