#pragma once

#include "functions/expression/kernel.h"

namespace osmia::engine {

enum class Relation : uint8_t { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };

/// Compares two arguments of any one type, and propagates NULLs.
std::unique_ptr<Kernel> makeComparisonKernel(Relation relation);

/// Equality under which NULL equals NULL.
std::unique_ptr<Kernel> makeNullSafeEqualityKernel();

/// Whether the first argument lies from the second to the third. These are constants, neither NULL nor NaN, and all
/// three are of one type that is DOUBLE or held as an integer.
std::unique_ptr<Kernel> makeBetweenKernel();

}  // namespace osmia::engine
