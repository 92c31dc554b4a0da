#pragma once

#include "functions/expression/expr.h"

namespace osmia::engine {

/// A field of a STRUCT, or the array of that field from an ARRAY<STRUCT>: a Call named `.` on the value and the
/// field's position as an INT literal.
ExprPtr makeFieldAccess(const ExprPtr& value, size_t field);

/// The value under a key of a MAP whose keys are strings.
ExprPtr makeKeyAccess(const ExprPtr& map, std::string_view key);

/// A STRUCT of the values, never NULL itself: a Call named `struct`.
ExprPtr makeStruct(const std::vector<std::string>& names, const Exprs& values);

}  // namespace osmia::engine
