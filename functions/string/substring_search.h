#pragma once

#include <string_view>

#include "core/vector/vector.h"

namespace osmia::engine {

/// The rows of a vector of strings, in any encoding, that contain a needle. Where strings lie back to back, as they do
/// when they come from storage, one search runs across all of them.
Selection selectContaining(const Vector& texts, std::string_view needle);

}  // namespace osmia::engine
