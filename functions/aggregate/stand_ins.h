#pragma once

#include "core/vector/vector_builder.h"
#include "functions/expression/expr.h"

// An aggregate that takes many types can be written once, on a value that stands in for its argument.

namespace osmia::engine {

/// A STRING or BINARY that is equal for equal values of any type.
ExprPtr asKey(const ExprPtr& value);
/// Appends the value that a key stands for.
void appendFromKey(std::string_view key, VectorBuilder& out);

/// A DOUBLE of the number that holds the value, such as a DATE's days or a DECIMAL's unscaled digits.
ExprPtr asHeldNumber(const ExprPtr& value);
/// Appends the value that such a number stands for, dropping any fraction that the builder's type cannot hold.
void appendFromHeldNumber(double number, VectorBuilder& out);

}  // namespace osmia::engine
