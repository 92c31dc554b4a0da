#pragma once

#include "functions/expression/expr.h"

namespace osmia::engine {

/// The STRING without the spaces that take it past `length` characters. Any other character there is an error that
/// names `column`.
ExprPtr limitLength(const ExprPtr& text, uint32_t length, std::string column);

}  // namespace osmia::engine
