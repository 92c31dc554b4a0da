#pragma once

#include "functions/expression/expr.h"

namespace osmia::engine {

/// The value with the entries of every map in it in the order of their keys; the value itself if it holds no map.
/// Operators compare maps entry by entry, so this makes one group of maps that differ only in order.
ExprPtr withSortedMaps(const ExprPtr& value);

}  // namespace osmia::engine
