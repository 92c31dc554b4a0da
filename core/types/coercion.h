#pragma once

#include <optional>

#include "core/types/type.h"

// Which type two values meet in, by the rules of Spark outside ANSI mode.

namespace osmia::engine {

/// The narrowest DECIMAL that holds every value of an integer or DECIMAL type.
Type asDecimal(const Type& type);

/// The type for the branches of a CASE, the columns of a UNION, the elements of an array and the like. A string
/// absorbs numbers, dates and timestamps, unless `allowString` is false.
std::optional<Type> commonType(const Type& left, const Type& right, bool allowString = true);
std::optional<Type> commonType(const std::vector<Type>& types, bool allowString = true);

/// The type in which `left = right` and `left < right` compare. Here a string gives way to the other side.
std::optional<Type> comparisonType(const Type& left, const Type& right);

/// How unwillingly an argument of type `from` is converted for a parameter of type `to`: 0 for the same type, nothing
/// if it is not converted implicitly. The overload with the lowest total wins.
std::optional<int> implicitCastCost(const Type& from, const Type& to);

}  // namespace osmia::engine
