#pragma once

#include "functions/registry/call_site.h"

namespace osmia::engine {

inline bool isPointInTime(const Type& type) { return type.is(TypeKind::Date) || type.is(TypeKind::Timestamp); }

/// Binds `+`, `-`, `*`, `/`, their try_ functions or `negative`, as site.id() says, where an argument is a date, a
/// timestamp or an interval. Returns null where none is.
ExprPtr bindDateArithmetic(CallSite& site);

}  // namespace osmia::engine
